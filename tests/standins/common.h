#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef _WIN32
#include <windows.h>
#define EXPORT __declspec(dllexport)
#else
#define EXPORT
#endif

/* A variable. On Windows each C runtime has its own stale copy of them. */
static inline const char *setting(const char *name, const char *otherwise) {
#ifdef _WIN32
    static char value[1024];
    return GetEnvironmentVariableA(name, value, sizeof value) ? value : otherwise;
#else
    return getenv(name) ? getenv(name) : otherwise;
#endif
}
