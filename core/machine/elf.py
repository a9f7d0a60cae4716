"""The headers of a Linux library or program."""

from collections import defaultdict
from typing import IO

from elftools.elf.dynamic import DynamicSegment
from elftools.elf.elffile import ELFFile

from cudamend.core import libraries
from cudamend.core.machine import machine_code
from cudamend.core.snapshot import Binary

_MACHINES = {"EM_X86_64": "x86-64", "EM_386": "x86", "EM_AARCH64": "arm64"}
_SMALL_FRONT = 2**20  # from cuDNN 8 on, the front library only forwards calls to its parts


def read(path: str, name: str, size: int) -> Binary:
    with open(path, "rb") as file:
        image = ELFFile(file)
        segments = list(image.iter_segments())
        if any(part["p_offset"] + part["p_filesz"] > size for part in segments):
            raise ValueError("cut short")
        machine = _MACHINES.get(image["e_machine"], "other")
        dynamic = next((part for part in segments if isinstance(part, DynamicSegment)), None)
        if dynamic is None:
            return Binary(name=name, size=size, machine=machine)
        strings = _dynamic_strings(file, image, dynamic)
        front = libraries.is_cudnn_front(name)
        code = _version_code(file, image, dynamic) if front else None
        file.seek(0)
        return Binary(
            name=name,
            size=size,
            machine=machine,
            version=machine_code.cudnn_version(code or b""),
            exports_version=code is not None if front else None,
            asks_full_version=front and b"%s.%d.%d.%d\0" in file.read(_SMALL_FRONT),
            imports=tuple(strings["DT_NEEDED"]),
            soname=next(iter(strings["DT_SONAME"]), None),
            rpath=_folders(strings["DT_RPATH"]),
            runpath=_folders(strings["DT_RUNPATH"]),
        )


def _folders(values: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(part for value in values if value for part in value.split(":")))


def _dynamic_strings(
    file: IO[bytes], image: ELFFile, dynamic: DynamicSegment
) -> dict[str, list[str]]:
    # pyelftools' own tags read strings a byte at a time, and TensorFlow's RUNPATH is 22 KB.
    file.seek(dynamic["p_offset"])
    tags = []
    while (tag := image.structs.Elf_Dyn.parse_stream(file))["d_tag"] != "DT_NULL":
        tags.append((tag["d_tag"], tag["d_val"]))
    table = next(image.address_offsets(dict(tags)["DT_STRTAB"]))
    strings: dict[str, list[str]] = defaultdict(list)
    for kind, offset in tags:
        if kind in ("DT_NEEDED", "DT_SONAME", "DT_RPATH", "DT_RUNPATH"):
            file.seek(table + offset)
            data = b""
            while b"\0" not in data and (chunk := file.read(4096)):
                data += chunk
            strings[kind].append(data.partition(b"\0")[0].decode("utf-8", "surrogateescape"))
    return strings


def _version_code(file: IO[bytes], image: ELFFile, dynamic: DynamicSegment) -> bytes | None:
    for symbol in dynamic.iter_symbols():
        if symbol.name == machine_code.SYMBOL and symbol["st_shndx"] != "SHN_UNDEF":
            file.seek(next(image.address_offsets(symbol["st_value"])))
            return file.read(machine_code.CODE_LENGTH)
    return None
