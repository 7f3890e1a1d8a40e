"""ckrt, as a shared library."""

import ctypes
import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

from .headers import CType, Headers


class Error(RuntimeError):
    """A failure of ckgen, of its runtime, or of the driver."""


class Runtime:
    """`suffix` ends the names of a vendored copy's functions."""

    def __init__(self, path: Path, suffix: str = "") -> None:
        self.headers = Headers(path.parent)
        self.file = ctypes.CDLL(str(path))
        self.suffix = suffix
        self.function = functools.cache(self._function)
        self.locate: Callable[[CType, str], tuple[int, CType]] = functools.cache(
            self.headers.locate
        )

    def _function(self, name: str) -> Any:
        return self.headers.prototype(name)((name + self.suffix, self.file))

    def new(self, name: str) -> Any:
        """Makes a struct of zeros, with its `size` if it has one."""
        struct = self.headers.types[name]()
        if struct._fields_[0] == ("size", ctypes.c_size_t):
            struct.size = ctypes.sizeof(struct)
        return struct

    def member(self, struct: CType, path: str) -> Any:
        """Gives a view of one member, whose `value` can be set."""
        offset, kind = self.locate(type(struct), path)
        return kind.from_buffer(struct, offset)

    def failure(self, status: int, subject: str) -> Exception:
        sentence = self.function("ckrt_last_error")().decode(errors="replace")
        bad = status == self.headers.constants["CKRT_BAD_ARGUMENT"]
        return (ValueError if bad else Error)(f"{subject}: {sentence}")

    def call(self, subject: str, name: str, *arguments: object) -> None:
        if status := self.function(name)(*arguments):
            raise self.failure(status, subject)
