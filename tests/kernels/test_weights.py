"""The recipe in docs/weights.md, on made-up checkpoints that this test packs itself."""

import re
import unittest
from pathlib import Path
from typing import Any

import numpy as np
from fixture import Array, Fixture

PAGE = Path(__file__).resolve().parents[2] / "docs/weights.md"
RECIPE: dict[str, Any] = {}
exec(re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.S)[0], RECIPE)


def pack(values: Array, order: tuple[int, ...]) -> Array:
    """Nibble i of a word holds element order[i] of its eight along the last axis."""
    words = np.zeros((len(values), values.shape[1] // 8), np.uint32)
    for nibble, element in enumerate(order):
        words |= values[:, element::8].astype(np.uint32) << np.uint32(4 * nibble)
    return words.view(np.int32)


def checkpoint(form: str, q: Array, z: Array) -> tuple[Array, Array]:
    if form == "awq":
        return pack(q, (0, 2, 4, 6, 1, 3, 5, 7)), pack(z, (0, 2, 4, 6, 1, 3, 5, 7))
    zeros = pack(z, tuple(range(8))) - np.int32(0x11111111 * (form == "gptq"))
    return pack(q.T, tuple(range(8))).T, zeros


class Weights(Fixture):
    def test_the_formats_words(self) -> None:
        ramp = np.arange(8)
        q, z = np.add.outer(ramp, 0 * ramp), np.full((1, 8), 8)
        self.assertEqual(checkpoint("gptq", q, z)[0][0, 0], 0x76543210)
        self.assertEqual(checkpoint("gptq", q, z)[1][0, 0], 0x77777777)
        self.assertEqual(checkpoint("awq", q.T, z)[0][0, 0], 0x75316420)

    def test_each_checkpoint_gives_its_product(self) -> None:
        self.configure(
            "a_type = f16; b_type = i4; scale = group; group_size = 32; c_type = f32; "
            "reorder_k = yes; tile = 32x64x128; grid = tiled; fallback = no"
        )
        k, n = 160, 24
        for form, group, shuffled in (
            ("gptq", 32, False),
            ("gptq", 64, True),
            ("gptq", k, False),
            ("gptq_v2", 32, True),
            ("awq", 32, False),
            ("awq", 128, False),
        ):
            g_idx = np.arange(k) // group
            g_idx = self.random.permutation(g_idx) if shuffled else g_idx
            groups = g_idx.max() + 1
            q = self.random.integers(0, 16, (k, n))
            z = self.random.permutation(groups * n).reshape(groups, n) % 16
            scales = (2.0 ** self.small(groups, n, most=2)).astype(np.float16)
            x = self.small(5, k)
            order, b, b_scale, b_zero = RECIPE["convert"](
                form, *checkpoint(form, q, z), scales, g_idx, 32
            )
            got = self.product(a=x, k_index=order, b=b, b_scale=b_scale, b_zero=b_zero)
            self.same(got, x @ ((q - z[g_idx]) * scales[g_idx].astype(np.float64)))

    def test_groups_that_do_not_line_up_are_refused(self) -> None:
        packed = checkpoint("awq", np.zeros((64, 8)), np.zeros((4, 8)))
        with self.assertRaises(ValueError):
            RECIPE["convert"]("awq", *packed, np.ones((4, 8)), np.arange(64) // 16, 32)

    def test_bytes_lie_along_k_with_the_first_low(self) -> None:
        b = np.array([[-8, 0], [7, 1], [-1, 2], [3, -2]])
        self.assertEqual(RECIPE["to_bytes"](b).tobytes("A"), bytes([0x78, 0x3F, 0x10, 0xE2]))


if __name__ == "__main__":
    unittest.main()
