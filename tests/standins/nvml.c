/* NVML with identical GPUs, set up through the STANDIN_* variables read below. */
#include "common.h"

enum { NOT_SUPPORTED = 3, INSUFFICIENT_SIZE = 7 };
typedef unsigned long long bytes;
typedef struct { unsigned pid; bytes memory; unsigned instance, compute_instance; } Process;

static int number(const char *name, const char *otherwise) { return atoi(setting(name, otherwise)); }
static int text(char *into, unsigned size, const char *value) { snprintf(into, size, "%s", value); return 0; }

EXPORT int nvmlInitWithFlags(unsigned flags) { return number("STANDIN_ERROR", "0"); }
EXPORT int nvmlInit_v2(void) { return nvmlInitWithFlags(0); }
EXPORT int nvmlShutdown(void) { return 0; }
EXPORT const char *nvmlErrorString(int error) { return "stand-in error"; }
EXPORT int nvmlSystemGetCudaDriverVersion(int *version) { *version = 13000; return 0; }
EXPORT int nvmlDeviceGetCount_v2(unsigned *count) { *count = number("STANDIN_GPUS", "1"); return 0; }
EXPORT int nvmlDeviceGetHandleByIndex_v2(unsigned index, size_t *handle) { *handle = index + 1; return 0; }
EXPORT int nvmlDeviceGetTemperature(size_t device, int sensor, unsigned *degrees) { *degrees = 61; return 0; }

EXPORT int nvmlSystemGetDriverVersion(char *version, unsigned size) {
    return text(version, size, setting("STANDIN_DRIVER", "581.29"));
}

EXPORT int nvmlDeviceGetName(size_t device, char *name, unsigned size) {
    if (number("STANDIN_GARBLED_NAME", "0")) return text(name, size, "\xf8\x95\xa0");
    return text(name, size, "NVIDIA GeForce RTX 3060");
}

EXPORT int nvmlDeviceGetUUID(size_t device, char *uuid, unsigned size) {
    snprintf(uuid, size, "GPU-%08u-0000-0000-0000-000000000000", (unsigned)device);
    return 0;
}

EXPORT int nvmlDeviceGetCudaComputeCapability(size_t device, int *major, int *minor) {
    *major = number("STANDIN_MAJOR", "8"), *minor = number("STANDIN_MINOR", "6");
    return 0;
}

EXPORT int nvmlDeviceGetMemoryInfo(size_t device, bytes *memory) {
    memory[0] = 12ULL << 30;
    memory[2] = (bytes)number("STANDIN_USED_MB", "512") << 20;
    memory[1] = memory[0] - memory[2];
    return 0;
}

EXPORT int nvmlDeviceGetUtilizationRates(size_t device, unsigned *rates) {
    rates[0] = rates[1] = number("STANDIN_LOAD", "-1");
    return (int)rates[0] < 0 ? NOT_SUPPORTED : 0;
}

/* "pid:megabytes,...". -1 megabytes is what Windows answers: not available. */
static int processes(const char *name, unsigned *count, Process *rows) {
    unsigned found = 0, pid;
    int megabytes, length;
    for (const char *at = setting(name, ""); sscanf(at, "%u:%d%n", &pid, &megabytes, &length) == 2; found++) {
        if (found < *count) rows[found] = (Process){pid, megabytes < 0 ? ~0ULL : (bytes)megabytes << 20, ~0U, ~0U};
        at += length + (at[length] == ',');
    }
    int fits = found <= *count;
    *count = found;
    return fits ? 0 : INSUFFICIENT_SIZE;
}

EXPORT int nvmlDeviceGetComputeRunningProcesses_v3(size_t device, unsigned *count, Process *rows) {
    return processes("STANDIN_COMPUTE", count, rows);
}

EXPORT int nvmlDeviceGetGraphicsRunningProcesses_v3(size_t device, unsigned *count, Process *rows) {
    return processes("STANDIN_GRAPHICS", count, rows);
}
