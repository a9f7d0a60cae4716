/* The driver's stand-ins act out the file that STANDIN_SCENE names: a "key=value" on each line.
   A key such as "1.load" is for one device, and beats plain "load". tests/standins/driver.py writes it. */
#include "common.h"

enum { ALL = -1, LONGEST = 1 << 16 };
static char scene[4 * LONGEST] = "\n", busy;

static void take(void) { while (__atomic_test_and_set(&busy, __ATOMIC_ACQUIRE)); }
static void give(void) { __atomic_clear(&busy, __ATOMIC_RELEASE); }

static void reload(void) {
    take();
    FILE *file = fopen(setting("STANDIN_SCENE", ""), "rb");
    if (file) scene[1 + fread(scene + 1, 1, sizeof scene - 2, file)] = 0, fclose(file);
    give();
}

static char *text(int device, const char *key, const char *otherwise, char *into, size_t size) {
    char own[128], shared[128];
    snprintf(own, sizeof own, "\n%d.%s=", device, key);
    snprintf(shared, sizeof shared, "\n%s=", key);
    take();
    const char *at = strstr(scene, own);
    at = at ? at : strstr(scene, shared);
    at = at ? strchr(at, '=') + 1 : otherwise;
    snprintf(into, size, "%.*s", (int)strcspn(at, "\n"), at);
    give();
    return into;
}

static long long number(int device, const char *key, long long otherwise) {
    char value[32];
    return *text(device, key, "", value, sizeof value) ? strtoll(value, NULL, 0) : otherwise;
}

/* Tests read this back, to see what was opened and what was let go. */
static inline void note(const char *event, int device) {
    char path[1024];
    FILE *log = *text(ALL, "log", "", path, sizeof path) ? fopen(path, "ab") : NULL;
    if (log) fprintf(log, device == ALL ? "%s\n" : "%s %d\n", event, device), fclose(log);
}

/* Each GPU has a bus of its own, and the buses do not follow from any other number. */
static inline int bus_of(int gpu) { return 0x17 + 0x4e * gpu % 0xe0; }
