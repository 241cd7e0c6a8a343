"""Keeps a bundled library's symbols from being merged with those of another copy.

The loader makes one object of all the "unique" symbols of a name in a process, whatever their
libraries are called. Two libstdc++, the wheel's and the one that NumPy loads, would then share the
numbers of their locales' facets but not the facets, and streams would misread numbers.
"""

import struct
from pathlib import Path

# Of 64-bit ELF.
SECTION_TABLE = struct.Struct("<40xQ10xHH")  # its offset, an entry's size, and their number
SECTION = struct.Struct("<4xI16xQQ16xQ")  # its type, offset, size, and an entry's size
DYNAMIC_SYMBOLS = 11
INFO_OFFSET = 4  # in a symbol: the binding in the upper four bits, the type in the lower
GLOBAL, UNIQUE = 1, 10


def make_unique_symbols_ordinary(binary: Path) -> None:
    content = bytearray(binary.read_bytes())
    table, header_size, count = SECTION_TABLE.unpack_from(content)
    for header in range(table, table + count * header_size, header_size):
        kind, start, size, symbol_size = SECTION.unpack_from(content, header)
        if kind != DYNAMIC_SYMBOLS:
            continue
        for info in range(start + INFO_OFFSET, start + size, symbol_size):
            if content[info] >> 4 == UNIQUE:
                content[info] = GLOBAL << 4 | content[info] & 0xF
    binary.write_bytes(content)
