"""Faults that other GEMM libraries have shipped, each as a test of our kernels in cksim."""

import unittest

import numpy as np
from fixture import Array, Fixture, to_bf16

PLAIN = "type = bf16; c_type = f32; tile = 64x64x64; stages = 2; grid = tiled"
NARROW = "tile = 16x128x128; fallback = no"
SPLIT = f"type = bf16; {NARROW}; grid = splitk; reduction = separate"


class Faults(Fixture):
    def check_exact(self, m: int, n: int, k: int) -> None:
        a, b = self.small(m, k), self.small(k, n)
        self.same(self.product(a=a, b=b), a @ b)

    def sparse(self, *shape: int) -> Array:
        """2:4 along the last axis."""
        order = self.random.random((*shape[:-1], shape[-1] // 4, 4)).argsort()
        return self.small(*shape) * (order < 2).reshape(shape)

    def test_k_tail(self) -> None:
        self.configure(PLAIN)
        self.check_exact(128, 128, 133)
        self.check_exact(256, 256, 4097)

    def test_reading_and_writing_past_a_row(self) -> None:
        self.configure(PLAIN)
        self.verify("70x67x133 64x64x64", "a.ld=144 b.ld=136 c.ld=72")

    def test_short_pipeline(self) -> None:
        self.configure(PLAIN)
        self.verify(" ".join(f"64x64x{64 * steps}" for steps in range(1, 7)))

    def test_sums_read_too_soon_after_the_loop(self) -> None:
        self.configure(
            "a_type = f16; b_type = i4; b_scale = group; group_size = 64; layout = rcc; "
            "tile = 16x16x64; vector_a = 1; vector_b = 2; stages = 2; store = direct; "
            "grid = splitk; reduction = ordered; fallback = no",
            "gfx90a",
        )
        self.verify("16x16x64")

    def test_tiny_problem(self) -> None:
        self.configure(PLAIN)
        self.check_exact(1, 1, 1)
        self.check_exact(2, 4, 3)

    def test_alignment(self) -> None:
        self.configure(f"{PLAIN}; epilogue = alpha | beta | bias | relu")
        for operand in ("a", "b", "c", "bias"):
            self.verify("64x64x64", f"{operand}.offset=1")

    def test_a_tile_that_is_no_power_of_two(self) -> None:
        self.configure(
            "type = f16; c_type = f32; tile = 192x64x32; waves = 2x2; mma = 32x32x8; fallback = no"
        )
        self.check_exact(400, 72, 72)

    def test_a_tile_whose_k_is_no_power_of_two(self) -> None:
        self.configure("type = bf16; c_type = f32; tile = 32x32x160; fallback = no")
        self.check_exact(70, 72, 488)
        # These steps straddle the blocks of scales.
        self.configure("type = fp8; scale = block; tile = 32x32x96; fallback = no")
        self.verify("33x136x400 32x32x96")

    def test_uneven_splits(self) -> None:
        self.configure(SPLIT)
        self.verify("20x136x384", "splits=2")
        self.verify("20x136x12800", "splits=8")
        self.verify("20x136x384", "splits=7")

    def test_needless_refusal(self) -> None:
        self.configure("type = bf16; tile = 16x128x128; split_k = 16")
        self.verify("1x5120x10001")

    def test_scales_under_split_k(self) -> None:
        self.configure("type = fp8; scale = block; tile = 64x128x128; split_k = 3; fallback = no")
        scales = np.tile([1.0, 2, 4, 8], (256, 1))
        got = self.product(
            a=np.ones((256, 512)), b=np.ones((512, 256)), a_scale=scales, b_scale=scales[:2].T
        )
        self.same(got, np.full((256, 256), 10880))

    def test_epilogue_on_partial_sums(self) -> None:
        a, b, bias = self.small(20, 1024), self.small(1024, 136), self.small(136, most=99)
        for reduction in ("separate", "ordered", "unordered"):
            self.configure(
                f"type = bf16; c_type = f32; {NARROW}; split_k = 4; reduction = {reduction}; "
                "epilogue = alpha | bias | relu"
            )
            self.same(self.product(a=a, b=b, bias=bias, alpha=0.5), np.maximum(a @ b / 2 + bias, 0))

    def test_partial_sums_in_the_output_type(self) -> None:
        self.configure("type = bf16; tile = 16x128x128; split_k = 16")
        a, b = self.small(32, 7168, most=9), self.small(7168, 512, most=9)
        self.same(self.product(a=a, b=b), to_bf16(a @ b))

    def test_integers_through_f32(self) -> None:
        self.configure("type = i8; tile = 128x128x128; split_k = 2; fallback = no")
        a, b = 124 + self.small(256, 4608), 124 + self.small(4608, 256)
        got = self.product(a=a, b=b)
        self.assertEqual(got.dtype, np.int32)
        self.same(got, a @ b)

    def test_integer_parts_are_gathered_without_spills(self) -> None:
        self.configure(
            "type = i8; tile = 128x192x64; waves = 2x2; grid = splitk; reduction = ordered; "
            "fallback = no",
            "gfx950",
        )
        self.assertIn("no spills", self.ckgen("build"))
        self.verify("130x200x512", "splits=3")

    def test_block_scaled_products_are_added_without_spills(self) -> None:
        block = "type = fp8; scale = block; grid = tiled; store = cshuffle; fallback = no"
        for arch, keys in (
            ("gfx942", "grouped = yes; tile = 128x128x128; waves = 2x2; stages = 1"),
            ("gfx950", "tile = 256x128x128; waves = 2x4; stages = 2"),
        ):
            self.configure(f"{block}; {keys}", arch)
            self.assertIn("no spills", self.ckgen("build"))

    def test_group_scales_with_k_waves_under_stream_k(self) -> None:
        self.configure(
            "a_type = bf16; b_type = i4; b_scale = group; group_size = 32; tile = 16x64x256; "
            "waves = 1x2; k_waves = 2; grid = streamk; reduction = ordered; fallback = no"
        )
        self.verify("19x70x2100")

    def test_order_of_the_sum(self) -> None:
        self.configure(f"type = bf16; c_type = f32; {NARROW}; split_k = 8; reduction = ordered")
        a = self.random.standard_normal((4, 4096), np.float32)
        b = np.asfortranarray(np.tile(self.random.standard_normal((4096, 128), np.float32), 56))
        results = []
        for seed in ("1", "2"):
            self.environment["CKSIM_SEED"] = seed
            results.append(self.product(a=a, b=b))
        self.same(results[0], results[1])
        self.same(results[0], np.tile(results[0][:, :128], 56))

    def test_assumed_cu_count(self) -> None:
        self.configure("type = bf16; tile = 32x64x64; grid = streamk; fallback = no")
        for cus in (1, 20, 38, 80, 228, 304):
            self.environment["CKSIM_CUS"] = str(cus)
            self.assertIn(f"{cus} CU", self.verify("200x328x1000"))

    def test_shared_workspace(self) -> None:
        self.configure(f"type = bf16; c_type = f32; {NARROW}; split_k = 8; reduction = ordered")
        self.verify("20x136x1024", "repeats=6")

    def test_32_bit_offsets(self) -> None:
        self.configure(PLAIN)
        self.verify("4194432x256x48")
        self.verify("8x8x8", f"a.ld={2**31}")

    def test_grid_limits(self) -> None:
        self.configure(PLAIN)
        self.verify(f"{64 * 65540}x8x8 8x{64 * 65540}x8")
        self.verify("2x8x8", "batch=65540")

    def test_empty_problems(self) -> None:
        self.configure(f"{PLAIN}; epilogue = alpha | beta | bias | relu")
        bias, c = self.small(8), self.small(5, 8)
        inputs = {"bias": bias, "alpha": 3.0}
        self.same(
            self.product(a=np.ones((0, 4)), b=np.ones((4, 8)), beta=0.0, **inputs), np.ones((0, 8))
        )
        inputs |= {"a": np.ones((5, 0)), "b": np.ones((0, 8))}
        self.same(self.product(beta=0.0, **inputs), np.maximum(0 * c + bias, 0))
        self.same(self.product(beta=2.0, c=c, **inputs), np.maximum(2 * c + bias, 0))

    def test_beta_of_zero(self) -> None:
        self.configure(f"{PLAIN}; epilogue = alpha | beta | bias | relu")
        a, b, bias = self.small(70, 16), self.small(16, 72), self.small(72)
        got = self.product(a=a, b=b, bias=bias, alpha=1.0, beta=0.0, c=np.full((70, 72), np.nan))
        self.same(got, np.maximum(a @ b + bias, 0))

    def test_empty_groups(self) -> None:
        self.configure(f"{PLAIN}; grouped = yes; fallback = no")
        rows = np.array([162, 0, 2577, 446, 0, 83])
        a, b = self.small(rows.sum(), 40), self.small(6, 40, 24)
        expected = np.einsum("mk,mkn->mn", a, np.repeat(b, rows, axis=0))
        self.same(self.product(a=a, b=b, rows=rows), expected)

    def test_fp8_flavour(self) -> None:
        self.configure(f"type = e4m3; c_type = fp8; {NARROW}; grid = tiled")
        a, b = np.zeros((3, 16)), np.eye(16)
        a[:, 0] = [448, -448, 3]
        self.same(self.product(a=a, b=b)[:, 0], np.array([240, -240, 3]))

    def test_2_4_patterns(self) -> None:
        self.configure(f"type = f16; c_type = f32; sparse = b; {NARROW}; split_k = 3")
        groups = [[0, 0, 0, 0], [-0.0, 2, -0.0, 1], *np.eye(4), [0, 0, 3, -0.0], [1, 0, 0, 2]]
        weights = np.array([np.roll(groups, row, axis=0).ravel() for row in range(24)])
        a = self.small(5, 32)
        self.same(self.product(a=a, b=weights.T), a @ weights.T)
        weights[7, 20:24] = [1, 0, 1, 1]
        self.assertRegex(self.refusal(a=a, b=weights.T), "row 7 .* k = 20")

    def test_features_together(self) -> None:
        self.configure(f"type = f16; c_type = f32; sparse = b; {NARROW}; split_k = 3")
        a, b = self.small(3, 20, 520), self.sparse(3, 136, 520).transpose(0, 2, 1)
        self.same(self.product(a=a, b=b), a @ b)

    def test_packed_b_ragged(self) -> None:
        self.configure("type = bf16; c_type = f32; preshuffle = yes; shapes = 1..8192 x 128 x 64")
        self.check_exact(256, 32, 4096)
        self.check_exact(3, 41, 10944)

    def test_packed_b_wrong_kernel(self) -> None:
        self.configure("type = bf16; c_type = f32; preshuffle = yes; shapes = 1..8192 x 128 x 64")
        self.verify(" ".join(f"{m}x128x64" for m in (1, 16, 17, 64, 256, 1000, 4096, 8192)))

    def test_a_row_does_not_depend_on_m(self) -> None:
        self.configure(
            "type = bf16; c_type = f32; batch_invariant = yes; shapes = 1..512 x 64 x 2048"
        )
        a, b = self.random.standard_normal((300, 2048)), self.random.standard_normal((2048, 64))
        whole = self.product(a=a, b=b)
        for m in (1, 40):
            self.same(self.product(a=a[-m:], b=b), whole[-m:])


if __name__ == "__main__":
    unittest.main()
