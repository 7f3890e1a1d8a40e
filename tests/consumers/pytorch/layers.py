"""The generated library, through ctypes. Memory and streams are plain addresses here."""

import ctypes
from collections.abc import Sequence
from ctypes import byref, c_char_p, c_int64, c_size_t, c_uint32, c_void_p


class LinearArgs(ctypes.Structure):
    """layers_linear_args, field for field as layers.h has it."""

    _fields_ = [
        ("size", c_size_t),
        ("m", c_int64),
        ("n", c_int64),
        ("k", c_int64),
        ("batch", c_int64),
        ("a", c_void_p),
        ("lda", c_int64),
        ("stride_a", c_int64),
        ("b", c_void_p),
        ("ldb", c_int64),
        ("stride_b", c_int64),
        ("c", c_void_p),
        ("ldc", c_int64),
        ("stride_c", c_int64),
        ("cus", c_uint32),
        ("workspace", c_void_p),
        ("workspace_bytes", c_size_t),
    ]

    def __init__(self, **fields: int) -> None:
        super().__init__(size=ctypes.sizeof(self), **fields)


def leading_dimension(shape: Sequence[int], strides: Sequence[int]) -> int | None:
    """The ld of a row-major view, or None if no ld describes it.

    A view's stride of 0 repeats one row, but an ld of 0 means dense.
    """
    rows, columns = shape
    if (columns > 1 and strides[1] != 1) or (rows > 1 and strides[0] < columns):
        return None
    return strides[0]


class Layers:
    """The library, open on one device."""

    def __init__(self, path: str, device: int) -> None:
        self.device = device
        self._calls = ctypes.CDLL(path)
        self._calls.layers_last_error.restype = c_char_p
        self._handle = c_void_p()
        self._check(self._calls.layers_open(device, None, byref(self._handle)))

    def _check(self, status: int) -> None:
        if status != 0:
            raise RuntimeError(self._calls.layers_last_error().decode())

    def linear_workspace(self, args: LinearArgs) -> int:
        size = c_size_t()
        self._check(self._calls.layers_linear_workspace(self._handle, byref(args), byref(size)))
        return size.value

    def linear(self, args: LinearArgs, stream: int) -> None:
        self._check(self._calls.layers_linear(self._handle, byref(args), c_void_p(stream)))

    def close(self) -> None:
        self._calls.layers_close(self._handle)
        self._handle = c_void_p()
