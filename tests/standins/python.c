/* Stands where python does, and makes a framework's calls to the real loader. Arguments:
     import PATH FLAGS   open a file by its path, as Python opens an extension
     open N NAME         have the library of step N open NAME
   It prints the file that each step got, or "-", and then every file that is loaded. */
#define _GNU_SOURCE
#include "common.h"

#ifdef _WIN32
#include <psapi.h>
static void *import(const char *path, int flags) { return LoadLibraryExA(path, NULL, flags); }
static void *opener(void *handle) { return (void *)GetProcAddress(handle, "standin_open"); }
static void print(void *handle) {
    char path[1024];
    GetModuleFileNameA(handle, path, sizeof path);
    puts(path);
}
static void print_all(void) {
    HMODULE modules[256];
    DWORD size;
    K32EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &size);
    for (DWORD i = 0; i < size / sizeof *modules; i++) print(modules[i]);
}
#else
#include <dlfcn.h>
#include <link.h>
static void *import(const char *path, int flags) { return dlopen(path, RTLD_NOW); }
static void *opener(void *handle) { return dlsym(handle, "standin_open"); }
static void print(void *handle) { puts(((struct link_map *)handle)->l_name); }
static void print_all(void) {
    for (struct link_map *map = dlopen(NULL, RTLD_NOW); map; map = map->l_next) print(map);
}
#endif

int main(int count, char **words) {
    void *handles[128] = {0};
    for (int step = 0; 3 * step + 3 < count; step++) {
        char **word = words + 1 + 3 * step;
        if (!strcmp(word[0], "import")) {
            handles[step] = import(word[1], atoi(word[2]));
        } else if (handles[atoi(word[1])]) {
            handles[step] = ((void *(*)(const char *))opener(handles[atoi(word[1])]))(word[2]);
        }
        if (handles[step]) print(handles[step]); else puts("-");
    }
    print_all();
    return 0;
}
