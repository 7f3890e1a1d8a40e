"""What the binding asks of an array, for PyTorch's and for NumPy's. Neither has to be installed."""

import importlib
import sys
from typing import Any

from .plan import View
from .shapes import Shape

Array = Any


class Tensors:
    """PyTorch's tensors."""

    noun = "a tensor"

    @staticmethod
    def holds(value: object) -> bool:
        return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)

    @staticmethod
    def view(subject: str, array: Array) -> View:
        if array.layout != sys.modules["torch"].strided or array.is_nested:
            raise TypeError(f"{subject} is a sparse or nested tensor, but has to be a strided one")
        return View(str(array.dtype).removeprefix("torch."), tuple(array.shape), array.stride())

    @staticmethod
    def device(array: Array) -> str:
        return str(array.device)

    @staticmethod
    def address(array: Array) -> int:
        return int(array.data_ptr())

    @staticmethod
    def copy(array: Array) -> Array:
        torch = sys.modules["torch"]
        # PyTorch cannot copy every dtype of one byte.
        bits = array.view(torch.uint8) if array.itemsize == 1 else array
        return bits.clone(memory_format=torch.contiguous_format).view(array.dtype)

    @staticmethod
    def new(beside: Array, shape: Shape, dtype: str, zeroed: bool) -> Array:
        make = beside.new_zeros if zeroed else beside.new_empty
        return make(shape, dtype=getattr(sys.modules["torch"], dtype))


class NumpyArrays:
    """NumPy's arrays. Those of bf16 and fp8 have the dtypes of the package ml_dtypes."""

    noun = "a NumPy array"

    @staticmethod
    def holds(value: object) -> bool:
        numpy = sys.modules.get("numpy")
        return numpy is not None and type(value) in (numpy.ndarray, numpy.memmap)

    @staticmethod
    def view(subject: str, array: Array) -> View:
        dtype = array.dtype.name if array.dtype.isnative else f"byte-swapped {array.dtype.name}"
        size = max(array.itemsize, 1)
        # No call takes a negative stride, so a view that is out of step is copied.
        whole = array.ctypes.data % size == 0 and all(step % size == 0 for step in array.strides)
        return View(
            dtype, array.shape, tuple(step // size if whole else -1 for step in array.strides)
        )

    @staticmethod
    def device(array: Array) -> str:
        return "cpu"

    @staticmethod
    def address(array: Array) -> int:
        return int(array.ctypes.data)

    @staticmethod
    def copy(array: Array) -> Array:
        return array.copy(order="C")

    @staticmethod
    def new(beside: Array, shape: Shape, dtype: str, zeroed: bool) -> Array:
        numpy = sys.modules["numpy"]
        source = numpy if hasattr(numpy, dtype) else importlib.import_module("ml_dtypes")
        return numpy.zeros(shape, getattr(source, dtype))


Arrays = type[Tensors] | type[NumpyArrays]
