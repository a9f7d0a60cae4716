"""NVIDIA display devices on the PCI bus: what tells a card with no driver from no card."""

import ctypes
import os
import re
import sys
from pathlib import Path
from typing import Any

from cudamend.core.machine import host, reading
from cudamend.core.snapshot import Card

_PRESENT_ON_BUS = 0x101  # CM_GETIDLIST_FILTER_ENUMERATOR | CM_GETIDLIST_FILTER_PRESENT
_COMPATIBLE_IDS, _SERVICE = 3, 5  # CM_DRP_*
_HAS_PROBLEM = 0x400


def cards() -> tuple[Card, ...] | None:
    if sys.platform == "win32":
        return windows_cards(ctypes.WinDLL("cfgmgr32"))
    return None if host.system() == "wsl" else linux_cards(Path("/sys/bus/pci/devices"))


def linux_cards(bus: Path) -> tuple[Card, ...] | None:
    if not bus.is_dir():
        return None
    return tuple(
        Card(
            device_id=reading.text(device / "device").strip().removeprefix("0x"),
            driver=Path(os.readlink(link)).name
            if (link := device / "driver").is_symlink()
            else None,
        )
        for device in sorted(bus.iterdir())
        # The vendor alone would also match the card's audio and USB functions.
        if reading.text(device / "vendor").strip() == "0x10de"
        and reading.text(device / "class").startswith("0x03")
    )


def windows_cards(api: Any) -> tuple[Card, ...] | None:
    length = ctypes.c_uint32()
    if api.CM_Get_Device_ID_List_SizeW(ctypes.byref(length), "PCI", _PRESENT_ON_BUS):
        return None
    ids = ctypes.create_unicode_buffer(length.value + 1)
    if api.CM_Get_Device_ID_ListW("PCI", ids, length, _PRESENT_ON_BUS):
        return None
    found = []
    for instance in _text(ids).split("\0"):
        match = re.search(r"VEN_10DE&DEV_(\w{4})", instance, re.IGNORECASE)
        node = ctypes.c_uint32()
        if not match or api.CM_Locate_DevNodeW(ctypes.byref(node), instance, 0):
            continue
        if "CC_03" in _property(api, node, _COMPATIBLE_IDS).upper():
            status, problem = ctypes.c_uint32(), ctypes.c_uint32()
            api.CM_Get_DevNode_Status(ctypes.byref(status), ctypes.byref(problem), node, 0)
            code = problem.value if status.value & _HAS_PROBLEM else None
            found.append(Card(match[1].lower(), _property(api, node, _SERVICE) or None, code))
    return tuple(found)


def _property(api: Any, node: ctypes.c_uint32, which: int) -> str:
    data = ctypes.create_unicode_buffer(4096)
    size = ctypes.c_uint32(ctypes.sizeof(data))
    failed = api.CM_Get_DevNode_Registry_PropertyW(node, which, None, data, ctypes.byref(size), 0)
    return "" if failed else _text(data)


def _text(buffer: ctypes.Array[ctypes.c_wchar]) -> str:
    return ctypes.wstring_at(buffer, len(buffer)).rstrip("\0")
