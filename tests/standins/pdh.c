/* The performance counters of a German Windows. A counter's key is its English name, and its value
   is "instance:number,...". For Windows, the real header checks each signature and layout. */
#include "scene.h"
#include <wchar.h>
#ifdef _WIN32
#include <pdh.h>
#include <pdhmsg.h>
#else
#define WINAPI
typedef unsigned DWORD, *LPDWORD, PDH_STATUS;
typedef size_t DWORD_PTR;
typedef void *PDH_HQUERY, *PDH_HCOUNTER;
typedef const wchar_t *LPCWSTR;
typedef struct { wchar_t *szName; struct { DWORD CStatus; double doubleValue; } FmtValue; } *PPDH_FMT_COUNTERVALUE_ITEM_W;
enum { PDH_FMT_DOUBLE = 0x200, PDH_MORE_DATA = 0x800007D2, PDH_NO_DATA = 0x800007D5,
       PDH_CSTATUS_NO_OBJECT = 0xC0000BB8, PDH_CSTATUS_NO_COUNTER = 0xC0000BB9,
       PDH_CSTATUS_INVALID_DATA = 0xC0000BBA, PDH_INVALID_ARGUMENT = 0xC0000BBD, PDH_INVALID_DATA = 0xC0000BC6 };
#endif

static const wchar_t *PATHS[] = {
    L"\\GPU Process Memory(*)\\Local Usage", L"\\GPU Process Memory(*)\\Dedicated Usage",
    L"\\GPU Process Memory(*)\\Non Local Usage", L"\\GPU Process Memory(*)\\Shared Usage",
    L"\\GPU Engine(*)\\Utilization Percentage"};
static const char *KEYS[] = {"local", "dedicated", "non_local", "shared", "engines"};
enum { COUNTERS = 5, ENGINES = 4 };
typedef struct { int kind, collected, grown; char rows[LONGEST]; } Counter;

EXPORT PDH_STATUS WINAPI PdhOpenQueryW(LPCWSTR source, DWORD_PTR data, PDH_HQUERY *query) {
    reload();
    note("open query", ALL);
    return *query = calloc(COUNTERS, sizeof(Counter)), 0;
}

EXPORT PDH_STATUS WINAPI PdhCloseQuery(PDH_HQUERY query) { return note("close query", ALL), free(query), 0; }

EXPORT PDH_STATUS WINAPI PdhAddCounterW(PDH_HQUERY query, LPCWSTR path, DWORD_PTR data, PDH_HCOUNTER *counter) {
    return PDH_CSTATUS_NO_OBJECT;  /* it would take \GPU-Prozessspeicher */
}

EXPORT PDH_STATUS WINAPI PdhAddEnglishCounterW(PDH_HQUERY query, LPCWSTR path, DWORD_PTR data, PDH_HCOUNTER *counter) {
    for (int kind = 0; kind < COUNTERS; kind++) {
        if (wcscmp(path, PATHS[kind]) || number(ALL, "lacks_counters", 0) >> kind & 1) continue;
        return *counter = (Counter *)query + kind, ((Counter *)*counter)->kind = kind, 0;
    }
    return PDH_CSTATUS_NO_COUNTER;
}

EXPORT PDH_STATUS WINAPI PdhCollectQueryData(PDH_HQUERY query) {
    int any = 0;
    reload();
    for (int kind = 0; kind < COUNTERS; kind++) {
        Counter *counter = (Counter *)query + kind;
        if (!counter->collected++ || !number(ALL, "misses_new_processes", 0))
            text(ALL, KEYS[kind], "", counter->rows, LONGEST);
        counter->grown = 0, any |= *counter->rows;
    }
    return number(ALL, "collect_error", any ? 0 : PDH_NO_DATA);
}

EXPORT PDH_STATUS WINAPI PdhGetFormattedCounterArrayW(PDH_HCOUNTER handle, DWORD format, LPDWORD size,
                                                      LPDWORD count, PPDH_FMT_COUNTERVALUE_ITEM_W items) {
    Counter *counter = handle;
    if (!(format & PDH_FMT_DOUBLE)) return PDH_INVALID_ARGUMENT;
    if (counter->kind == ENGINES && counter->collected < 2) return PDH_INVALID_DATA;
    if (!*counter->rows) return PDH_NO_DATA;
    *count = 1;
    for (char *at = counter->rows; *at; at++) *count += *at == ',';
    DWORD needed = *count * sizeof *items + (strlen(counter->rows) + 1) * sizeof(wchar_t);
    if (!*size) return *size = needed - (number(ALL, "list_grows", 0) && !counter->grown++), PDH_MORE_DATA;
    if (*size < needed) return *size = 1, PDH_MORE_DATA;
    wchar_t *name = (wchar_t *)(items + *count);
    for (char *at = counter->rows; *at; items++, at += *at == ',') {
        for (items->szName = name; *at != ':';) *name++ = *at++;
        *name++ = 0;
        double value = strtod(at + 1, &at);  /* a negative one marks a row as invalid */
        items->FmtValue.CStatus = value < 0 ? PDH_CSTATUS_INVALID_DATA : 0;
        items->FmtValue.doubleValue = value < 0 ? -value : value;
    }
    return 0;
}
