"""What the tests share: a folder, the program, and NumPy as a second reference."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np

Array = Any
CKGEN = os.environ.get("CKGEN", str(Path(__file__).resolve().parents[2] / "build" / "ckgen"))


def to_bf16(values: Array) -> Array:
    """Rounds finite values to nearest even."""
    mantissa, exponent = np.frexp(np.asarray(values, np.float64))
    return np.ldexp(np.round(mantissa * 256), exponent - 8)


def fp8_values(form: str) -> Array:
    """Every finite value that is not negative, in the order of their codes."""
    mantissa_bits, bias, count = {
        "e4m3": (3, 7, 127),
        "e5m2": (2, 15, 124),
        "e4m3fnuz": (3, 8, 128),
        "e5m2fnuz": (2, 16, 128),
    }[form]
    exponent, mantissa = np.divmod(np.arange(count), 1 << mantissa_bits)
    digits = mantissa + np.where(exponent > 0, 1 << mantissa_bits, 0)
    return np.ldexp(digits.astype(np.float64), np.maximum(exponent, 1) - bias - mantissa_bits)


def to_fp8(values: Array, form: str) -> Array:
    """Rounds to nearest even, and saturates."""
    table = fp8_values(form)
    above = np.clip(np.searchsorted(table, np.abs(values)), 1, len(table) - 1)
    middle = (table[above - 1] + table[above]) / 2
    up = (np.abs(values) > middle) | ((np.abs(values) == middle) & (above % 2 == 0))
    return np.copysign(table[above - 1 + up], values)


class Fixture(unittest.TestCase):
    """Its tests share one cache, so each kernel is compiled once."""

    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)

    def setUp(self) -> None:
        self.random = np.random.default_rng(1)
        self.environment = {"XDG_CACHE_HOME": str(self.folder / "cache")}

    def small(self, *shape: int, most: int = 3) -> Array:
        """Integers whose products add up exactly."""
        return self.random.integers(-most, most + 1, shape).astype(np.float64)

    def configure(self, keys: str, arch: str = "gfx942") -> None:
        """Takes a section's lines, with semicolons between them."""
        lines = keys.replace("; ", "\n")
        (self.folder / "t.ini").write_text(
            f"[library]\nname = t\narch = {arch}\n[gemm.x]\n{lines}\n"
        )

    def attempt(self, command: str, *words: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            [CKGEN, command, "t.ini", *words],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            cwd=self.folder,
            env=os.environ | self.environment,
            check=False,
        )

    def ckgen(self, command: str, *words: str, status: int = 0) -> str:
        done = self.attempt(command, *words)
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def verify(self, shapes: str, words: str = "") -> str:
        """Like `product`, it takes the plain plan, so only the kernels that run are compiled."""
        flags = ["--plain"] + [f"--shape={shape}" for shape in shapes.split()]
        return self.ckgen("verify", "--device=sim", *flags, *(["--with", words] if words else []))

    def words_for(self, inputs: dict[str, Array]) -> list[str]:
        (self.folder / "out.npy").unlink(missing_ok=True)
        words = ["--plain", "--device=sim", "-o", "out.npy"]
        for name, value in inputs.items():
            plain = isinstance(value, float | str)
            if not plain:
                np.save(self.folder / f"{name}.npy", value)
            words.append(f"{name}={value}" if plain else f"{name}={name}.npy")
        return words

    def product(self, **inputs: Array) -> Array:
        self.ckgen("run", *self.words_for(inputs))
        return np.load(self.folder / "out.npy")

    def refusal(self, **inputs: Array) -> str:
        said = self.ckgen("run", *self.words_for(inputs), status=2)
        self.assertFalse((self.folder / "out.npy").exists())
        return said

    def same(self, got: Array, expected: Array) -> None:
        self.assertEqual(got.shape, expected.shape)
        np.testing.assert_array_equal(got, expected)
