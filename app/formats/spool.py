"""A large file kept on disk, so that neither the worker nor its child has to hold it."""

import mmap
import os
import weakref
from collections.abc import Iterable, Iterator
from itertools import chain
from tempfile import TemporaryFile
from typing import Self

IN_MEMORY = 2**20


class Spooled(mmap.mmap):
    """It reads like bytes, and takes memory only for what has been looked at."""

    descriptor: int

    @classmethod
    def of(cls, descriptor: int) -> Self:
        """The descriptor is closed once the result is no longer used."""
        spooled = cls(descriptor, 0, access=mmap.ACCESS_READ)
        spooled.descriptor = descriptor
        weakref.finalize(spooled, os.close, descriptor)
        return spooled


Content = bytes | Spooled


def gather(chunks: Iterator[bytes]) -> Content:
    first = start(chunks)
    return first if len(first) <= IN_MEMORY else to_disk(chain([first], chunks))


def start(chunks: Iterator[bytes], small: int = IN_MEMORY) -> bytes:
    """All of a small file. Of a large one, just enough to tell that it is."""
    first = bytearray()
    while len(first) <= small and (chunk := next(chunks, None)) is not None:
        first += chunk
    return bytes(first)


def to_disk(chunks: Iterable[bytes]) -> Spooled:
    """The file has no name, so no letter is left behind by a worker that is killed."""
    try:
        with TemporaryFile() as file:
            file.writelines(chunks)
            file.flush()
            return Spooled.of(os.dup(file.fileno()))
    except OSError as error:
        raise ConnectionError(f"Cannot write a temporary file: {error.strerror}. Check TMPDIR.") from error


def release(data: object) -> None:
    """If it is on disk, give back the memory of what has been looked at."""
    if isinstance(data, Spooled):
        data.madvise(mmap.MADV_DONTNEED)
