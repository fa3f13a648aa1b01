"""Turn a stream of bytes into UTF-8 that Polars can split into lines, a piece at a time."""

import codecs
import io
import mmap
import os
import re
from collections.abc import Iterator
from typing import IO

lazy from charset_normalizer import from_bytes

from varsift.arrays import spans
from varsift.errors import InputError

# Strictest first. A table has too little prose to tell one code page from another.
ENCODINGS = ["utf_16", "utf_32", "utf_8", "cp1252"]
MAPPED_BYTES = 1 << 22
OLD_MAC_LINE_END = re.compile(rb"\r[^\r\n]")


def utf8_pieces(stream: IO[bytes], size: int) -> Iterator[bytes]:
    """Read about `size` bytes at a time (an even number), or all of them if it is -1."""
    decoder = None
    while piece := stream.read(size):
        while (piece[-1] >= 0x80 or piece[-1:] == b"\r") and (more := stream.read(2)):
            piece += more  # stop inside no character or line end
        if decoder or not piece.isascii():
            decoder = decoder or codecs.getincrementaldecoder(_encoding(piece))()
            piece = decoder.decode(piece).removeprefix("\ufeff").encode()
        if b"\0" in piece:
            piece = piece.replace(b"\0", b"")
        if OLD_MAC_LINE_END.search(piece, 0, 1 << 20):
            piece = piece.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield piece


def mapped_if_plain(stream: IO[bytes]) -> mmap.mmap | None:
    """A UTF-8 file where it lies. Copying it would take half as long as parsing it."""
    if not isinstance(stream, io.FileIO) or os.fstat(stream.fileno()).st_size < MAPPED_BYTES:
        return None
    text = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    decoder = codecs.getincrementaldecoder("utf_8")()
    try:
        for part in spans(len(text), 1 << 17):
            if "\0" in decoder.decode(text[part]):
                return None
    except UnicodeError:
        return None
    return None if OLD_MAC_LINE_END.search(text, 0, 1 << 20) else text


def _encoding(raw: bytes) -> str:
    fits = from_bytes(raw, steps=1, threshold=100, cp_isolation=ENCODINGS)
    if not fits:
        raise InputError(
            "it is not text in UTF-8, UTF-16 or Windows-1252, plain or gzipped; save it as UTF-8"
        )
    return min((fit.encoding for fit in fits), key=ENCODINGS.index)
