"""Finds NVIDIA's compilers, which are optional, where ckgen looks for them."""

import os
import shutil
from pathlib import Path

CUDA = Path(os.environ.get("CUDA_PATH") or os.environ.get("CUDA_HOME") or "/usr/local/cuda")


def find_nvcc() -> str | None:
    return shutil.which("nvcc") or shutil.which(str(CUDA / "bin" / "nvcc"))


def find_nvrtc() -> str | None:
    """A library that users open compiles its kernels with this, and not with nvcc."""
    return next(map(str, sorted(CUDA.glob("lib64/libnvrtc.so*"))), None)
