"""Edits of a shared library's bytes that patchelf does not make. For 64-bit little-endian ELF."""

import re
import struct
from collections.abc import Callable

DYNAMIC_SYMBOLS = 11
GLOBAL, UNIQUE = 1, 10


def demote_unique_symbols(image: bytearray) -> None:
    """Makes GNU "unique" symbols ordinary ones.

    The loader merges unique symbols of one name across a process, whatever the sonames. Our
    libstdc++ and Arrow would then share their static data with those that pyarrow has loaded.
    """
    (table,) = struct.unpack_from("<Q", image, 0x28)
    header_size, sections = struct.unpack_from("<HH", image, 0x3A)
    for header in range(table, table + sections * header_size, header_size):
        kind, start, size, symbol_size = struct.unpack_from("<4xI16xQQ16xQ", image, header)
        if kind != DYNAMIC_SYMBOLS:
            continue
        for info in range(start + 4, start + size, symbol_size):
            if image[info] >> 4 == UNIQUE:
                image[info] = GLOBAL << 4 | image[info] & 0xF


def rewrite_strings(image: bytearray, prefix: bytes, rewrite: Callable[[bytes], bytes]) -> None:
    """Rewrites each C string from where `prefix` first occurs in it.

    A string may grow into the zeros that conda left when it put the prefix in place of its own,
    which is 255 bytes long.
    """
    for found in list(re.finditer(b"(" + re.escape(prefix) + rb"[^\0]*)\0+", image)):
        text, room = rewrite(bytes(found[1])), found.end() - found.start()
        if len(text) >= room:
            raise ValueError(f"no room for {text!r} in place of {found[1]!r}")
        image[found.start() : found.end()] = text.ljust(room, b"\0")
