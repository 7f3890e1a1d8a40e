"""Values at the ends of their types: exact integers, subnormal f16, and widened weights."""

import re
import subprocess
import unittest
from pathlib import Path

import numpy as np
from fixture import Array, Fixture, fp8_values

TEMPLATES = Path(__file__).resolve().parents[2] / "templates"
TILE = "tile = 32x64x128; grid = tiled"
ALONE = f"{TILE}; fallback = no"
I32 = np.iinfo(np.int32)


class Numbers(Fixture):
    def missed_by_verify(self, template: str, mend: str, fault: str) -> str:
        """What `verify` says of kernels whose template has a fault in place of a mend."""
        text = (TEMPLATES / template).read_text()
        self.assertIn(mend, text)
        folder = self.folder / f"planted-{self.id()}"
        (folder / template).parent.mkdir(parents=True)
        (folder / template).write_text(text.replace(mend, fault))
        return self.ckgen("verify", "--device=sim", f"--templates={folder}", status=1)


class Integers(Numbers):
    def test_a_sum_past_24_bits_passes_the_epilogue(self) -> None:
        self.configure(f"type = i8; epilogue = relu; {TILE}")
        for k in (4097, 4112):
            b = np.full((k, 4), 127) * (np.arange(k) < 4097)[:, None]
            self.same(self.product(a=np.full((2, k), 127), b=b), np.full((2, 4), 66080513))

    def test_a_c_past_24_bits_passes_the_epilogue(self) -> None:
        for types in ("type = i8", "type = f16; c_type = i32"):
            self.configure(f"{types}; epilogue = beta; {TILE}")
            one = np.ones((1, 1))
            self.same(self.product(a=one, b=one, c=one * 16777217, beta=1.0), one * 16777218)

    def test_a_large_sum_cancels_into_an_i8(self) -> None:
        self.configure(f"type = i8; c_type = i8; epilogue = bias; {TILE}")
        a, b = np.full((1, 2051), -128), np.full((2051, 1), -128)
        a[0, :3], b[:3] = 1, 1
        self.same(self.product(a=a, b=b, bias=np.array([-(2.0**25)])), np.full((1, 1), 3))

    def test_a_scaled_sum_cancels_into_an_i8(self) -> None:
        self.configure(
            f"type = i8; scale = tensor; c_type = i8; epilogue = bias | quantize; {TILE}"
        )
        a, b = np.full((1, 1025), -128), np.full((1025, 1), -128)
        a[0, 0], b[0] = 1, 1
        inputs = {"a_scale": 1.0, "b_scale": 1.0, "quantize": 1.0, "bias": np.array([-(2.0**24)])}
        self.same(self.product(a=a, b=b, **inputs), np.ones((1, 1)))

    def test_run_rounds_no_whole_factor(self) -> None:
        self.configure(f"type = i8; epilogue = alpha | mul_m; {TILE}")
        one = np.ones((1, 1))
        for alpha, mul_m in ((16777217.0, 1), (1.0, 16777217)):
            said = self.refusal(a=one, b=one, alpha=alpha, mul_m=np.array([mul_m]))
            self.assertIn("would round it to 16777216", said)

    def test_scalars_stay_floats(self) -> None:
        self.configure("type = i8; epilogue = alpha | mul_m")
        self.ckgen("generate", "-o", "floats")
        header = (self.folder / "floats/t.h").read_text()
        self.assertIn("float alpha;", header)
        self.assertNotIn("double", header)

    def test_random_chains(self) -> None:
        self.configure(
            "type = i8; epilogue = alpha | bias | clamp(-2000000001, 2000000001) | beta | relu; "
            f"{TILE}"
        )
        for k in (1, 1300, 4097):
            a = self.random.integers(100, 128, (9, k))
            b = self.random.integers(100, 128, (k, 7)) * self.random.choice([-1, 1], 7)
            bias = self.random.integers(I32.min, I32.max, 7)
            c = self.random.integers(-(2**29), 2**29, (9, 7))
            got = self.product(a=a, b=b, bias=bias, c=c, alpha=3.0, beta=-2.0)
            exact = np.clip(3 * (a @ b) + bias, -2000000001, 2000000001) - 2 * c
            self.same(got, np.clip(exact, 0, I32.max))

    def test_a_sum_past_31_bits(self) -> None:
        a, b = np.full((1, 131072), -128, np.int8), np.full((131072, 1), -128, np.int8)
        for c_type, expected in (("f32", 2**31), ("i32", I32.max)):
            self.configure(f"type = i8; c_type = {c_type}; {TILE}")
            self.same(self.product(a=a, b=b), np.full((1, 1), expected))
        self.configure(f"type = i8; epilogue = alpha; k = 131072; {ALONE}")
        self.same(self.product(a=a, b=b, alpha=0.5), np.full((1, 1), 2**30))
        self.configure(f"type = i8; {ALONE}")
        self.assertIn("an accumulator could overflow", self.refusal(a=a, b=b))

    def test_integers_that_are_fed_as_floats(self) -> None:
        self.configure(f"type = i8; compute_type = bf16; c_type = i32; {TILE}")
        got = self.product(a=np.full((1, 4097), 127), b=np.full((4097, 1), 127))
        self.same(got, np.full((1, 1), 66080513))

    def test_verify_sees_an_epilogue_in_f32(self) -> None:
        self.configure(f"type = i8; epilogue = relu; {ALONE}")
        said = self.missed_by_verify("epilogue/steps.tpl", "${step.value}", "(float)${step.value}")
        self.assertIn("with a.huge b.huge", said)

    def test_verify_sees_a_sum_that_wraps(self) -> None:
        self.configure(f"type = i8; c_type = f32; {TILE}")
        said = self.missed_by_verify(
            "mainloop/multistage.tpl", "= ${multiply.chunk_k};", "= 1 << 30;"
        )
        self.assertRegex(said, r"x13\d{4} with a.huge")


class Subnormals(Numbers):
    def test_every_f16_counts(self) -> None:
        """Each is alone in its sum, beside neighbours of any size."""
        every = np.arange(1 << 16, dtype=np.uint16).view(np.float16).astype(np.float64)
        finite = self.random.permutation(np.where(np.isfinite(every), every, 0))
        for values in (finite.reshape(-1, 128), np.sort(finite).reshape(-1, 128)):
            factors = np.diag(self.random.choice([2.0**-24, 3 * 2.0**-15, 1, 65504], 128))
            for keys in (ALONE, f"{ALONE}; mma = 32x32x8; preshuffle = yes"):
                self.configure(f"type = f16; c_type = f32; {keys}", "gfx90a")
                self.same(self.product(a=values, b=factors), values @ factors)
                self.same(self.product(a=factors, b=values.T), factors @ values.T)

    def test_a_sum_of_subnormals(self) -> None:
        inputs = {"a": np.full((1, 64), 2.0**-15), "b": np.ones((64, 1))}
        for keys, expected in (
            ("type = f16", 2.0**-9),
            ("a_type = e5m2; b_type = f16; c_type = f16", 2.0**-9),
            ("type = f16; subnormals = flush", 0),
        ):
            self.configure(f"{keys}; {TILE}", "gfx90a")
            self.same(self.product(**inputs), np.full((1, 1), expected))

    def test_infinities_keep_their_signs(self) -> None:
        self.configure(f"type = f16; c_type = f32; {ALONE}", "gfx90a")
        a, b = np.ones((3, 8)), np.ones((8, 8))
        a[0, 0], a[1, 1] = np.inf, 60000
        b[0, :3], b[1, 3] = [-(2.0**-24), 60000, 0], -np.inf
        with np.errstate(invalid="ignore"):
            self.same(self.product(a=a, b=b), (a[:, :, None] * b).sum(1).astype(np.float32))

    def test_a_large_neighbour_changes_no_bits(self) -> None:
        self.configure(f"type = f16; c_type = f32; batch_invariant = yes; {ALONE}", "gfx90a")
        a, b = self.random.standard_normal((4, 256)), self.random.standard_normal((256, 64))
        a[2, 5] = 300
        alone = self.product(a=a[1:3], b=b)
        a[0] *= 1000
        self.same(self.product(a=a, b=b)[1:3], alone)
        self.ckgen("verify", "--device=sim")

    def test_generating_says_what_flushing_gains(self) -> None:
        for keys, arch, says in (
            ("type = f16", "gfx90a", True),
            ("type = f16; subnormals = keep", "gfx90a", False),
            ("type = bf16", "gfx90a", False),
            ("type = f16", "gfx942", False),
        ):
            self.configure(f"{keys}; {TILE}", arch)
            said = self.ckgen("generate")
            self.assertEqual(
                bool(re.search(r"subnormals = flush.* 1\.\d+ times", said)), says, said
            )

    def test_verify_sees_flushing(self) -> None:
        self.configure(f"type = f16; {ALONE}", "gfx90a")
        said = self.missed_by_verify(
            "mma/prescale.tpl",
            "x.at[i] *= factor;",
            "x.at[i] = (bit_cast<u32>(x.at[i]) & 0x7c00 ? x.at[i] : Halves{0, x.at[i].y})"
            " * factor;",
        )
        self.assertIn("with a.tiny", said)


class Weights(Numbers):
    def grouped_product(self, a: Array, q: Array, scale: Array, zero: Array) -> None:
        size = len(q) // len(scale)
        weights = (q - np.repeat(zero, size, 0)) * np.repeat(scale, size, 0)
        self.same(self.product(a=a, b=q, b_scale=scale, b_zero=zero), a @ weights)

    def test_every_byte_is_widened_exactly(self) -> None:
        """Each is alone in its column, at each place in a word."""
        for arch, b_type, a_type, keys in (
            ("gfx90a", "e4m3", "f16", "layout = rcr"),
            ("gfx90a", "e5m2", "bf16", "layout = rrr"),
            ("gfx942", "e4m3", "bf16", "preshuffle = yes"),
            ("gfx942", "e4m3fnuz", "f16", "layout = rrr"),
            ("gfx942", "e5m2fnuz", "bf16", "layout = rcr"),
            ("gfx942", "i8", "f16", "preshuffle = yes"),
            ("gfx950", "e5m2", "f16", "layout = rcr"),
            ("gfx950", "e4m3fnuz", "bf16", "layout = rcr"),
            ("gfx1100", "e5m2", "f16", "layout = rcr"),
            ("gfx1100", "i8", "bf16", "layout = rrr"),
            ("gfx1201", "e4m3", "bf16", "preshuffle = yes"),
        ):
            if b_type == "i8":
                values = np.arange(-128.0, 128)
            else:
                specials = [np.nan] + [np.inf] * (b_type == "e5m2")
                values = np.outer([1, -1], np.append(fp8_values(b_type), specials)).ravel()
            b = np.kron(np.eye(4), np.ones(len(values))) != 0
            b = np.pad(np.where(b, np.tile(values, 4), 0), ((0, 124), (0, 0)))
            with self.subTest(arch=arch, b_type=b_type):
                self.configure(
                    f"a_type = {a_type}; b_type = {b_type}; c_type = f32; {keys}; {ALONE}", arch
                )
                self.same(self.product(a=np.ones((1, 128)), b=b), np.tile(values, (1, 4)))

    def test_a_weight_neither_vanishes_nor_overflows(self) -> None:
        one = np.ones((1, 1))
        for arch, a_type, a, q, zero, scale in (
            ("gfx90a", "f16", 16, 1, 0, 2.0**-15),
            ("gfx942", "f16", 2.0**-10, 7, -8, 8192),
            ("gfx942", "f16", 1024, 0, 0.25, 2.0**-24),
            ("gfx942", "f16", 1024, 0, 2.0**-24, 2.0**-10),
            ("gfx942", "f16", 2.0**-10, 0, 60000, 1024),
            ("gfx950", "bf16", 2.0**-100, 7, -8, 2.0**127),
            ("gfx90a", "bf16", 2.0**100, 1, 0.75, 2.0**-133),
        ):
            self.configure(
                f"a_type = {a_type}; b_type = i4; c_type = f32; scale = group; {TILE}", arch
            )
            self.grouped_product(
                np.full((1, 128), a), np.full((128, 1), q), one * scale, one * zero
            )

    def test_each_group_of_each_column_has_its_own_range(self) -> None:
        """A row of A meets one group, so each result shows that group's weights alone."""
        for arch, keys in (("gfx942", "transpose_c = yes"), ("gfx908", "transpose_c = no")):
            self.configure(
                "a_type = f16; b_type = i4; c_type = f32; scale = group; group_size = 32; "
                f"{keys}; {ALONE}",
                arch,
            )
            scale = 2.0 ** self.random.choice([-24, -13, -6, -6, -6, 12, 15], (12, 72))
            scale[4:8] = 2.0**-6
            zero = self.random.integers(-32, 29, (12, 72)) / 4
            a = np.kron(np.eye(12), np.ones(32)) * self.small(12, 384)
            self.grouped_product(a, self.random.integers(-8, 8, (384, 72)), scale, zero)

    def test_a_scale_of_zero_moves_no_accumulator(self) -> None:
        self.configure(f"a_type = bf16; b_type = i4; c_type = f32; scale = group; {TILE}", "gfx950")
        scale = np.array([[0], [2.0**90]])
        self.grouped_product(np.ones((1, 256)), np.ones((256, 1)), scale, 0 * scale)

    def test_accumulators_survive_the_branch_for_extreme_scales(self) -> None:
        """Clang 22 gives wrong results for this if it can make one vector of all the atoms."""
        self.configure(
            "a_type = bf16; b_type = i4; c_type = f16; b_scale = group; group_size = 64; "
            "layout = ccc; tile = 16x192x128; waves = 1x4; k_waves = 2; stages = 2; "
            "store = direct; transpose_c = no; grid = tiled; fallback = no; shapes = 2x512x129",
            "gfx908",
        )
        scale = 2.0 ** self.random.integers(-2, 2, (3, 192))
        q = self.random.integers(-8, 8, (192, 192))
        self.grouped_product(self.small(16, 192, most=1), q, scale, 0 * scale)

    def test_a_sparse_a_meets_groups(self) -> None:
        self.configure(f"a_type = f16; b_type = i4; scale = group; sparse = a; {ALONE}")
        self.verify("40x72x384", "b_zero")

    def test_verify_sees_a_weight_out_of_range(self) -> None:
        self.configure(f"a_type = f16; b_type = i4; scale = group; {ALONE}")
        said = self.missed_by_verify(
            "mma/rescale.tpl", "any_lane(extreme | shifts.extreme)", "false"
        )
        self.assertIn("b_scale.huge", said)


class Sparse(Numbers):
    def test_half_a_group_keeps_both_values_when_they_are_loaded_singly(self) -> None:
        for arch, side in (("gfx942", "b"), ("gfx1201", "a")):
            with self.subTest(arch):
                self.configure(f"type = bf16; sparse = {side}; vector_{side} = 1; {ALONE}", arch)
                self.ckgen("verify", "--device=sim", "--shape", "9x10x94", "--shape", "9x10x6")


class Skips(Numbers):
    def test_a_negative_index_leaves_c_alone(self) -> None:
        self.configure(f"type = bf16; c_type = f32; grouped = yes; {ALONE}")
        a, b, c = self.small(3, 16), self.small(16, 8), self.small(5, 8, most=99)
        routes = {"a_index": np.array([2, -1, 0, -7, 1]), "c_index": np.array([4, 1, -1, 4, 0])}
        expected = c.copy()
        expected[[4, 0]] = a[[2, 1]] @ b
        self.same(
            self.product(a=a, b=np.stack([b, b]), c=c, rows=np.array([2, 3]), **routes), expected
        )

    def test_with_scales_and_every_output(self) -> None:
        for keys in (
            "scale = block; c_type = fp8; epilogue = add | save | quantize_block; "
            "tile = 32x128x128",
            "scale = channel; layout = ccc; split_k = 2; reduction = separate; tile = 32x64x128",
        ):
            self.configure(f"type = fp8; grouped = yes; {keys}; fallback = no")
            self.verify("70x128x256", "rows=40,0,25 a_index c_index skips")

    def test_verify_fills_the_row_that_stands_in_for_a_skipped_one(self) -> None:
        self.configure(
            "type = fp8; grouped = yes; scale = block; split_k = 2; reduction = separate; "
            "tile = 64x128x128; fallback = no"
        )
        said = self.verify("160x256x16384", "rows=40,40,40,40 c_index skips")
        self.assertIn("1 on chosen tiles", said)


class PackedF32(Fixture):
    def test_gfx950_has_none(self) -> None:
        self.configure(
            "type = fp8; scale = block; epilogue = alpha | beta; tile = 128x128x128; "
            "grid = splitk; reduction = separate",
            "gfx950",
        )
        self.ckgen("build")
        objects = list(self.folder.glob("out/*/gfx950/*.hsaco"))
        self.assertEqual(len(objects), 3)
        code = subprocess.check_output(["llvm-objdump-22", "-d", *objects], text=True)
        self.assertIn("v_mfma", code)
        self.assertEqual(re.findall(r"v_pk_(?:add|mul|fma)_f32|s_swappc", code), [])


if __name__ == "__main__":
    unittest.main()
