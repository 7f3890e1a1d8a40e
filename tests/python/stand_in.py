"""Makes PyTorch's CPU pass for a GPU, in front of the mock HIP driver, which only records."""

import contextlib
import ctypes
import os
import types
from collections.abc import Iterator
from typing import Any
from unittest import mock

import torch
from ckgen.binding.arrays import Tensors


class StandIn:
    """The mock's device 1 is a gfx942."""

    def __init__(self, driver: str) -> None:
        self.path, self.driver = driver, ctypes.CDLL(driver)
        self.driver.mock_thread.restype = ctypes.c_void_p
        self.current, self.stream, self.capturing = 1, 0x5EA0_0000_1000, False
        self.workspace = 0x7000_0000_0000
        self.events: list[tuple[object, ...]] = []

    def last_launch(self) -> list[int]:
        """Gives the words of the mock's record, which has the stream and the kernel's argument."""
        return list((ctypes.c_uint64 * 128).from_address(self.driver.mock_thread()))

    def allocate(self, size: int, stream: int) -> int:
        self.events.append(("allocate", self.current, stream))
        return self.workspace

    @contextlib.contextmanager
    def device(self, number: int) -> Iterator[None]:
        before, self.current = self.current, number
        try:
            yield
        finally:
            self.current = before

    @contextlib.contextmanager
    def patches(self) -> Iterator["StandIn"]:
        gpu = types.SimpleNamespace(gcnArchName="gfx942:sramecc+:xnack-")
        cuda: dict[str, Any] = {
            "is_available": lambda: True,
            "current_device": lambda: self.current,
            "get_device_properties": lambda number: gpu,
            "is_current_stream_capturing": lambda: self.capturing,
            "device": self.device,
        }
        inner: dict[str, Any] = {
            "_cuda_getCurrentRawStream": lambda number: self.stream + number,
            "_cuda_getDevice": lambda: self.current,
            "_cuda_cudaCachingAllocator_raw_alloc": self.allocate,
            "_cuda_cudaCachingAllocator_raw_delete": lambda at: self.events.append(("release", at)),
        }
        with (
            mock.patch.multiple(torch.cuda, **cuda),
            mock.patch.multiple(torch._C, create=True, **inner),
            mock.patch.object(torch.version, "hip", "6.3"),
            mock.patch.object(Tensors, "device", lambda array: "cuda:1"),
            mock.patch.dict(os.environ, CKRT_DRIVER=self.path, CKGEN_SIMULATE=""),
        ):
            yield self
