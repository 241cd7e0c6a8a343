"""Keeps the symbols of the wheel's libstdc++ apart from those of another in the process.

The loader makes one object of all the "unique" symbols of a name, whatever their libraries are
called. Two libstdc++, the wheel's and the one that NumPy loads, would then share the numbers of
their locales' facets but not the facets, and streams would misread numbers. It also binds a symbol
to any library loaded earlier that has its name and version, so the versions get names of their own.
auditwheel then sees, too, that they ask nothing of the system.
"""

import re
import struct
from pathlib import Path
from typing import NamedTuple

# Of 64-bit ELF.
SECTION_TABLE = struct.Struct("<40xQ10xHH")  # its offset, an entry's size, and their number
SECTION = struct.Struct("<4xI16xQQI12xQ")
DYNAMIC_SYMBOLS, VERSIONS_DEFINED, VERSIONS_NEEDED = 11, 0x6FFFFFFD, 0x6FFFFFFE
INFO_OFFSET = 4  # in a symbol: the binding in the upper four bits, the type in the lower
GLOBAL, UNIQUE = 1, 10

OWN_NAMES = {b"GLIBCXX": b"CENOTEX", b"CXXABI": b"CENOTE"}
VERSION = re.compile(rb"(?<=\0)(GLIBCXX|CXXABI)(_[^\0]+)")


class Section(NamedTuple):
    kind: int
    start: int
    size: int
    names: int  # the number of the section that has its strings
    entry_size: int

    def offsets(self, step: int) -> range:
        return range(self.start, self.start + self.size, step)


def sections_of(content: bytearray) -> list[Section]:
    table, size, count = SECTION_TABLE.unpack_from(content)
    return [Section(*SECTION.unpack_from(content, table + i * size)) for i in range(count)]


def elf_hash(name: bytes) -> bytes:
    value = 0
    for byte in name:
        value = (value << 4) + byte
        value = (value ^ (value >> 24 & 0xF0)) & 0x0FFFFFFF
    return value.to_bytes(4, "little")


def rename_versions(content: bytearray, names: Section, tables: list[Section]) -> None:
    hashes = {}
    for found in VERSION.finditer(bytes(content), names.start, names.start + names.size):
        name = OWN_NAMES[found[1]] + found[2]
        content[found.start() : found.end()] = name
        hashes[elf_hash(found[0])] = elf_hash(name)
    for word in (slice(at, at + 4) for table in tables for at in table.offsets(4)):
        content[word] = hashes.get(bytes(content[word]), content[word])


def keep_symbols_apart(binary: Path) -> None:
    content = bytearray(binary.read_bytes())
    sections = sections_of(content)
    (symbols,) = (it for it in sections if it.kind == DYNAMIC_SYMBOLS)
    for symbol in symbols.offsets(symbols.entry_size):
        info = content[symbol + INFO_OFFSET]
        if info >> 4 == UNIQUE:
            content[symbol + INFO_OFFSET] = GLOBAL << 4 | info & 0xF
    tables = [it for it in sections if it.kind in (VERSIONS_DEFINED, VERSIONS_NEEDED)]
    rename_versions(content, sections[symbols.names], tables)
    binary.write_bytes(content)
