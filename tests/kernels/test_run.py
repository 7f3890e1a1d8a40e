"""`ckgen run` against NumPy: the arrays' conventions, the conversions, and bad input."""

import math
import re
import unittest

import numpy as np
from fixture import Fixture, fp8_values, to_bf16, to_fp8

SMALL = "tile = 32x64x128; grid = tiled; fallback = no; vector_c = 1"
FORMS = ("e4m3", "e5m2", "e4m3fnuz", "e5m2fnuz")


class Run(Fixture):
    def test_a_batch_goes_by_its_mathematical_shape(self) -> None:
        self.configure(
            f"type = f16; c_type = f32; layout = crc; {SMALL}; "
            "epilogue = bias | bias_m | add | mul | add"
        )
        a, b = self.small(3, 16, 24), np.asfortranarray(self.small(24, 8).astype(np.int8))
        bias, bias_m = self.small(3, 8), self.small(16, 1)
        add, mul, add2 = self.small(16, 8), self.small(3, 16, 8), self.small(1, 16, 8)
        got = self.product(a=a, b=b, bias=bias, bias_m=bias_m, add=add, mul=mul, add2=add2)
        self.assertEqual(got.dtype, np.float32)
        self.same(got, (a @ b + bias[:, None] + bias_m + add) * mul + add2)

    def test_experts_gather_and_scatter(self) -> None:
        self.configure(
            f"type = bf16; c_type = f32; grouped = yes; {SMALL}; epilogue = bias | mul_m"
        )
        rows, a_index, c_index = (
            np.array([2, 0, 3]),
            np.array([3, 0, 0, 2, 1, 9]),
            np.array([6, 1, 4, 0, 3]),
        )
        a, b, bias, weights = (
            self.small(4, 16),
            self.small(3, 16, 8),
            self.small(3, 8),
            self.small(6),
        )
        inputs = {
            "a": a,
            "b": b,
            "bias": bias,
            "mul_m": weights,
            "rows": rows,
            "a_index": a_index,
            "c_index": c_index,
        }
        expected = np.full((8, 8), 77.0)
        for row, group in enumerate(np.repeat(range(3), rows)):
            expected[c_index[row]] = (a[a_index[row]] @ b[group] + bias[group]) * weights[row]
        self.same(self.product(c=np.full((8, 8), 77), **inputs), expected)
        self.same(self.product(**inputs), np.where(expected == 77, 0, expected)[:7])
        for name, value, message in (
            ("rows", [2, 2, 3], "adds up to 7, but a_index has only 6"),
            ("rows", [2, -1, 3], "rows[1] is -1"),
            ("rows", [2, 3], "rows makes 2 groups"),
            ("a_index", [0, 0, 4, 0, 0, 0], "a_index[2] is 4"),
            ("c_index", [0, 1, 2, 1, 3], "row 1 twice"),
            ("c_index", [0, 1, 2.5, 4, 3], "c_index[2] is 2.5"),
            ("mul_m", [1, 2], "mul_m must be (6, 1)"),
        ):
            self.assertIn(message, self.refusal(**(inputs | {name: np.array(value)})))

    def test_swiglu_with_a_save(self) -> None:
        self.configure(f"type = f16; c_type = f32; {SMALL}; epilogue = save | swiglu | gelu")
        a, b = self.small(9, 16, most=1), self.small(16, 144, most=1)
        got = self.product(a=a, b=b, save="saved.npy")
        self.same(np.load(self.folder / "saved.npy"), a @ b)
        x, y = np.hsplit(a @ b, 2)
        gated = x / (1 + np.exp(-x)) * y
        np.testing.assert_allclose(
            got, gated * (1 + np.vectorize(math.erf)(gated / 2**0.5)) / 2, 1e-4, 1e-4
        )
        self.assertIn("even N", self.refusal(a=a, b=b[:, :5]))
        self.assertIn("would both be written", self.refusal(a=a, b=b, save="out.npy"))

    def test_a_gated_op_of_ones_own_in_both_layouts(self) -> None:
        op = "[op.f]; gated = g, u; per_column = shift; expr = min(g, 2) * (u + shift)"
        a, b = self.small(9, 16, most=1), self.small(16, 146, most=1)
        bias, shift = self.small(146), self.small(73)
        for layout, gate, up in (
            ("halves", slice(73), slice(73, None)),
            ("interleaved", slice(0, None, 2), slice(1, None, 2)),
        ):
            keys = f"type = f16; c_type = f32; {SMALL}; gate_layout = {layout}"
            self.configure(f"{keys}; epilogue = bias | save | f; {op}")
            got = self.product(a=a, b=b, bias=bias, shift=shift, save="saved.npy")
            x = a @ b + bias
            self.same(np.load(self.folder / "saved.npy"), x)
            self.same(got, np.minimum(x[:, gate], 2) * (x[:, up] + shift))

    def test_int4_weights(self) -> None:
        self.configure(
            f"a_type = f16; b_type = i4; b_scale = group; group_size = 32; c_type = f32; {SMALL}"
        )
        a, b = self.small(5, 96), self.random.integers(-8, 8, (96, 20))
        scale, zero = 2.0 ** self.small(3, 20, most=2), self.small(3, 20, most=7)
        weights = b * scale.repeat(32, axis=0)
        self.same(self.product(a=a, b=b, b_scale=scale), a @ weights)
        weights -= (zero * scale).repeat(32, axis=0)
        self.same(self.product(a=a, b=b, b_scale=scale, b_zero=zero), a @ weights)
        self.assertIn("b_scale must be (3, 20)", self.refusal(a=a, b=b, b_scale=scale.T))

    def test_4_bit_operands_without_groups(self) -> None:
        sizes = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
        for name, values in (("i4", np.arange(-8.0, 8)), ("fp4", np.concatenate([sizes, -sizes]))):
            self.configure(f"a_type = bf16; b_type = {name}; c_type = f32; {SMALL}")
            weights = values[np.add.outer(np.arange(32), np.arange(16)) % 16]
            self.same(self.product(a=np.eye(32), b=weights), weights)
        self.configure(f"a_type = fp4; b_type = bf16; c_type = f32; {SMALL}")
        self.same(self.product(a=weights.T, b=np.eye(32)), weights.T)

    def test_i8_results_saturate(self) -> None:
        """Whether clang 22 kept the lower bound once depended on the tile and the store."""
        a, b = self.small(5, 64, most=9), self.small(64, 20, most=9)
        self.configure(
            "type = i8; c_type = i8; epilogue = bias; tile = 16x16x128; vector_c = 1; "
            "store = cshuffle; grid = tiled; fallback = no"
        )
        self.same(self.product(a=a, b=b, bias=np.zeros(20)), np.clip(a @ b, -128, 127))

    def test_mx_scales(self) -> None:
        self.configure(f"a_type = e4m3; b_type = fp4; scale = mx; c_type = f32; {SMALL}", "gfx950")
        magnitudes = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
        a, b = self.small(5, 160), self.random.choice([*magnitudes, *-magnitudes], (160, 20))
        a_scale, b_scale = 2.0 ** self.small(5, 5, most=2), 2.0 ** self.small(5, 20, most=2)
        got = self.product(a=a, b=b, a_scale=a_scale, b_scale=b_scale)
        self.same(got, (a * a_scale.repeat(32, axis=1)) @ (b * b_scale.repeat(32, axis=0)))

    def test_scaled_layers_chain(self) -> None:
        self.configure(
            "type = fp8; a_scale = channel; b_scale = tensor; c_type = e4m3; "
            "epilogue = quantize_block; "
            "tile = 32x128x64; grid = tiled; fallback = no; vector_c = 1"
        )
        a, b, a_scale = self.small(5, 32), self.small(32, 200), 2.0 ** self.small(5, 1)
        got = self.product(a=a, b=b, a_scale=a_scale, b_scale=0.25, c_scale="scales.npy")
        scales, exact = np.load(self.folder / "scales.npy"), a_scale * (a @ b) / 4
        peaks = np.stack([abs(block).max(axis=1) for block in np.hsplit(exact, [128])], axis=1)
        np.testing.assert_allclose(scales, peaks / 448, 1e-6)
        np.testing.assert_allclose(got * scales.repeat(128, axis=1)[:, :200], exact, 0.0626)

    def test_every_8_bit_float_is_read(self) -> None:
        for form, arch in zip(FORMS, ("gfx942", "gfx90a", "gfx950", "gfx942"), strict=True):
            self.configure(f"a_type = {form}; b_type = bf16; c_type = f32; {SMALL}", arch)
            values = np.array([*fp8_values(form), *-fp8_values(form), np.nan])
            values = np.append(values, [np.inf, -np.inf] if form == "e5m2" else [])
            a = np.pad(values[:, None], ((0, 0), (0, 15)))
            self.same(self.product(a=a, b=np.eye(16, 1))[:, 0], values)

    def test_every_tie_of_c_rounds_to_even(self) -> None:
        for form, arch in zip(FORMS, ("gfx950", "gfx942", "gfx942", "gfx908"), strict=True):
            self.configure(
                f"type = f32; c_type = {form}; tile = 32x64x16; grid = tiled; fallback = no; "
                "vector_c = 1",
                arch,
            )
            table = fp8_values(form).astype(np.float32)
            ties = (table[1:] + table[:-1]) / 2
            values = np.concatenate(
                [
                    table,
                    ties,
                    *(np.nextafter(ties, np.float32(to)) for to in (0, np.inf)),
                    table[-9:] * 2,
                ]
            )
            values = np.concatenate([values, -values])
            got = self.product(
                a=np.pad(np.append(values, np.nan)[:, None], ((0, 0), (0, 3))), b=np.eye(4, 1)
            )
            self.same(got[:, 0], np.append(to_fp8(values, form), np.nan))

    def test_every_16_bit_float_is_converted(self) -> None:
        codes = np.arange(1 << 16, dtype=np.uint32)
        with np.errstate(all="ignore"):
            halves = codes.astype(np.uint16).view(np.float16).astype(np.float64)
            brains = (codes << 16).view(np.float32).astype(np.float64)
            cases = {
                ("f16", "bf16", "gfx942"): to_bf16(halves),
                ("f16", "bf16", "gfx950"): to_bf16(halves),
                ("f16", "i8", "gfx942"): np.clip(np.rint(np.nan_to_num(halves)), -128, 127),
                ("bf16", "f16", "gfx942"): brains.astype(np.float16),
                ("bf16", "e4m3", "gfx950"): np.where(
                    np.isnan(brains), np.nan, to_fp8(brains, "e4m3")
                ),
                ("f16", "e5m2", "gfx942"): np.where(
                    np.isnan(halves), np.nan, to_fp8(halves, "e5m2")
                ),
            }
        for (stored, c, arch), expected in cases.items():
            self.configure(
                f"type = {stored}; c_type = {c}; {SMALL.replace('32x64x128', '128x16x32')}", arch
            )
            a = np.pad((halves if stored == "f16" else brains)[:, None], ((0, 0), (0, 7)))
            self.same(self.product(a=a, b=np.eye(8, 1))[:, 0], expected)

    def test_every_4_bit_value_and_mx_scale_is_read(self) -> None:
        self.configure(f"a_type = f16; b_type = i4; b_scale = group; c_type = f32; {SMALL}")
        weights = (np.add.outer(np.arange(32), np.arange(16)) % 16 - 8).astype(np.float64)
        self.same(self.product(a=np.eye(32), b=weights, b_scale=np.ones((1, 16))), weights)

        self.configure(f"type = fp4; scale = mx; c_type = f32; {SMALL}", "gfx950")
        sizes = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
        values = np.tile(np.concatenate([sizes, -sizes]), (255, 2))
        scales = np.exp2(np.arange(-127.0, 128))[:, None]
        got = self.product(a=values, b=np.eye(32), a_scale=scales, b_scale=np.ones((1, 32)))
        with np.errstate(over="ignore"):
            self.same(got, (values * scales).astype(np.float32))

    def test_inputs_are_rounded_and_bad_ones_named(self) -> None:
        self.configure(f"type = bf16; c_type = f32; k = 8; {SMALL}; epilogue = alpha")
        a, b = self.random.standard_normal((3, 8)), np.eye(8)
        self.same(self.product(a=a, b=b, alpha=1.0), to_bf16(a))
        (self.folder / "cut.npy").write_bytes((self.folder / "a.npy").read_bytes()[:-1])
        cases: tuple[tuple[dict[str, object], str], ...] = (
            ({"a": np.ones(8)}, "must be a matrix"),
            ({"b": np.ones((4, 8))}, "save its transpose"),
            ({"a": np.ones((3, 4)), "b": np.ones((4, 8))}, "fixes k at 8"),
            ({"a": np.ones((2, 3, 8)), "b": np.ones((3, 8, 8))}, "a makes 2 batches"),
            ({"alpha": "half"}, "needs a number for alpha"),
            ({"bias": np.ones(8)}, "the operation takes a, b, alpha"),
            ({"a": "cut.npy"}, "cannot read a from cut.npy"),
            ({"a": "none.npy"}, "No such file"),
        )
        for change, message in cases:
            self.assertIn(message, self.refusal(**({"a": a, "b": b, "alpha": 1.0} | change)))
        self.assertIn("needs b=", self.refusal(a=a, alpha=1.0))

    def test_values_that_their_type_cannot_hold_are_named(self) -> None:
        groups = "a_type = f16; b_type = i4; b_scale = group; group_size = 32"
        mx = "a_type = e4m3; b_type = fp4; scale = mx"
        shapes = {"a": (3, 64), "b": (64, 8), "a_scale": (3, 2), "b_scale": (2, 8)}
        for keys, name, value, reason in (
            (groups, "b", 15, "i4 holds whole numbers from -8 to 7"),
            (groups, "b", -9, "i4 holds whole numbers from -8 to 7"),
            (groups, "b", 0.5, "i4 holds whole numbers"),
            (groups, "b", np.nan, "i4 holds whole numbers"),
            (groups, "a", 65520, "the largest f16 is 65504"),
            (groups, "b_scale", 1e-60, "would round it to 0"),
            ("type = i8", "a", 128, "i8 holds whole numbers from -128 to 127"),
            ("type = f32", "a", -1e39, "the largest f32"),
            (mx, "a", 465, "the largest e4m3 is 448"),
            (mx, "a", np.inf, "e4m3 has no infinity"),
            (mx, "b", -7, "the largest fp4 is 6"),
            (mx, "b", np.nan, "fp4 has no NaN"),
            (mx, "a_scale", 3, "a power of two"),
            (mx, "a_scale", 0, "a power of two"),
            (mx, "b_scale", -1, "a power of two"),
        ):
            self.configure(keys, "gfx950")
            names = {groups: ("a", "b", "b_scale"), mx: tuple(shapes)}.get(keys, ("a", "b"))
            inputs = {each: np.ones(shapes[each], order="F") for each in names}
            inputs[name][1, 0] = value
            self.assertRegex(
                self.refusal(**inputs),
                re.escape(f"{name}[1, 0] is {value:g}, but ") + ".*" + reason,
            )
        self.configure(f"type = f16; {SMALL}; epilogue = alpha")
        for alpha in ("1e39", "1e-60", "1e999"):
            self.assertIn("alpha", self.refusal(a=np.eye(8), b=np.eye(8), alpha=alpha))

    def test_values_just_past_the_largest_round_to_it(self) -> None:
        self.configure(f"a_type = e4m3; b_type = fp4; scale = mx; c_type = f32; {SMALL}", "gfx950")
        a, b = np.zeros((2, 32)), np.zeros((32, 1))
        a[:, 0], b[0] = [464, 1e-9], 6.9
        got = self.product(a=a, b=b, a_scale=np.ones((2, 1)), b_scale=np.ones((1, 1)))
        self.same(got, np.array([[448 * 6], [0]]))


if __name__ == "__main__":
    unittest.main()
