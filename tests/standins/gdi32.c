/* The kernel graphics calls. An adapter's LUID is the scene's "luid" for that GPU; any other is Intel's.
   mingw has no d3dkmthk.h, so these layouts are from Microsoft's reference. */
#include "scene.h"

typedef struct { unsigned low; int high; unsigned adapter; } Open;
typedef struct { unsigned adapter, type; unsigned *data, size; } Query;
enum { INTEL = 99, ADDRESS = 6, DEVICE_IDS = 31, INVALID_PARAMETER = 0xC000000D };

EXPORT int D3DKMTOpenAdapterFromLuid(Open *open) {
    reload();
    if (number(ALL, "adapter_error", 0)) return INVALID_PARAMETER;
    open->adapter = INTEL;
    for (int gpu = 0; gpu < number(ALL, "gpus", 1); gpu++)
        if (number(gpu, "luid", 0) == ((long long)open->high << 32 | open->low)) open->adapter = gpu;
    return note("open adapter", ALL), 0;
}

EXPORT int D3DKMTCloseAdapter(unsigned *adapter) { return note("close adapter", ALL), 0; }

EXPORT int D3DKMTQueryAdapterInfo(Query *query) {
    int intel = query->adapter == INTEL;
    if (query->type == ADDRESS && query->size == 12)
        return query->data[0] = intel ? 0 : bus_of(query->adapter), query->data[1] = 2 * intel, query->data[2] = 0, 0;
    if (query->type == DEVICE_IDS && query->size == 28 && !number(ALL, "no_device_ids", 0))
        return query->data[1] = intel ? 0x8086 : 0x10DE, 0;
    return INVALID_PARAMETER;
}
