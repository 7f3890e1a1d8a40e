"""What the tests of the Python package share. They run on a GPU if there is one, else in cksim."""

import functools
import os
import tempfile
from pathlib import Path
from typing import Any

import ckgen
import torch

HERE = Path(__file__).resolve().parent
ON_GPU = torch.cuda.is_available() and not os.environ.get("CKGEN_SIMULATE")
DEVICE = "cuda" if ON_GPU else "cpu"
SIMULATE = None if ON_GPU else os.environ.get("CKGEN_SIMULATE") or "gfx942"
ARCHS = "gfx90a, gfx942, gfx950, sm_80, sm_90a"
# Under cksim, one kernel and the fallback keep compiling short. A GPU should meet several.
KEYS = {"max_kernels": 4 if ON_GPU else 2}

folder = tempfile.TemporaryDirectory(prefix="ckgen-test-")
SCRATCH = Path(folder.name)
torch.set_num_threads(1)


def write_config(name: str, text: str, archs: str = ARCHS) -> Path:
    path = SCRATCH / f"{name}.ini"
    path.write_text(f"[library]\nname = {name}\narch = {archs}\n{text}")
    return path


@functools.cache
def library() -> Any:
    text = (HERE / "calls.ini").read_text()
    text = text.replace("[defaults]", f"[defaults]\nmax_kernels = {KEYS['max_kernels']}")
    return ckgen.load(write_config("calls", text, "gfx942, gfx950, sm_90a"), simulate=SIMULATE)


def integers(*shape: int, dtype: Any = torch.bfloat16, most: int = 3) -> Any:
    """Their products add up exactly in f32, so a result has one right value."""
    return torch.randint(-most, most + 1, shape).to(dtype).to(DEVICE)


def normal(*shape: int, dtype: Any = torch.bfloat16, scale: float = 1.0) -> Any:
    return (torch.randn(shape) * scale).to(dtype).to(DEVICE)


def i32(*values: Any) -> Any:
    return torch.tensor(values, dtype=torch.int32, device=DEVICE)


def assert_exact(result: Any, wanted: Any) -> None:
    torch.testing.assert_close(result, wanted.to(result.dtype), rtol=0, atol=0)


def error_of(result: Any, wanted: Any) -> float:
    """Gives the norm of the difference over that of what is wanted."""
    assert result.shape == wanted.shape, (result.shape, wanted.shape)
    wanted = wanted.detach().double().cpu()
    return float((result.detach().double().cpu() - wanted).norm() / wanted.norm())
