/* Windows' device tree: an Intel GPU, an NVIDIA GPU with no driver, and that card's audio function.
   The real header makes the compiler check each signature and supply each constant. */
#define _CFGMGR32_
#include "common.h"
#include <cfgmgr32.h>

static const WCHAR IDS[] = L"PCI\\VEN_8086&DEV_9BC4\\3&1\0" L"PCI\\VEN_10DE&DEV_2504&SUBSYS_1\\4&2\0"
                           L"PCI\\VEN_10DE&DEV_228E&SUBSYS_1\\4&3\0";
static const WCHAR DISPLAY[] = L"PCI\\VEN_10DE\0PCI\\CC_030000\0", AUDIO[] = L"PCI\\VEN_10DE\0PCI\\CC_040300\0";
#define PRESENT (CM_GETIDLIST_FILTER_ENUMERATOR | 0x100)

EXPORT CONFIGRET WINAPI CM_Get_Device_ID_List_SizeW(PULONG length, PCWSTR filter, ULONG flags) {
    *length = sizeof IDS / sizeof *IDS;
    return flags == PRESENT && !wcscmp(filter, L"PCI") ? CR_SUCCESS : CR_INVALID_FLAG;
}

EXPORT CONFIGRET WINAPI CM_Get_Device_ID_ListW(PCWSTR filter, PWCHAR buffer, ULONG length, ULONG flags) {
    if (length < sizeof IDS / sizeof *IDS) return CR_BUFFER_SMALL;
    memcpy(buffer, IDS, sizeof IDS);
    return CR_SUCCESS;
}

EXPORT CONFIGRET WINAPI CM_Locate_DevNodeW(PDEVINST node, DEVINSTID_W id, ULONG flags) {
    *node = id[wcslen(id) - 1] - L'0';
    return CR_SUCCESS;
}

EXPORT CONFIGRET WINAPI CM_Get_DevNode_Registry_PropertyW(DEVINST node, ULONG property, PULONG type,
                                                          PVOID buffer, PULONG size, ULONG flags) {
    if (property == CM_DRP_SERVICE) return wcscpy(buffer, L"BasicDisplay"), CR_SUCCESS;
    if (property != CM_DRP_COMPATIBLEIDS) return CR_NO_SUCH_VALUE;
    memcpy(buffer, node == 3 ? AUDIO : DISPLAY, sizeof DISPLAY);
    return CR_SUCCESS;
}

EXPORT CONFIGRET WINAPI CM_Get_DevNode_Status(PULONG status, PULONG problem, DEVINST node, ULONG flags) {
    *status = DN_HAS_PROBLEM, *problem = CM_PROB_FAILED_INSTALL;
    return CR_SUCCESS;
}
