"""Each quantised format's machine code, against NumPy's arithmetic on its dequantised values."""

import unittest

import numpy as np
from fixture import Array, Fixture

SMALL = "tile = 32x64x128; grid = tiled"
M, N, K = 5, 40, 288
FP4 = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 6])
E2M3 = np.concatenate([np.arange(16) / 8, 2 + np.arange(8) / 4, 4 + np.arange(8) / 2])
E3M2 = np.concatenate([np.arange(4) / 16, *[(4 + np.arange(4)) * 2.0**e for e in range(-4, 3)]])


def spread(scales: Array, *sides: int, over: Array) -> Array:
    """Gives each element of a matrix its block's scale."""
    return scales.repeat(sides[0], 0).repeat(sides[1], 1)[: over.shape[0], : over.shape[1]]


class Quantised(Fixture):
    def signed(self, magnitudes: Array, *shape: int) -> Array:
        return self.random.choice([*magnitudes, *-magnitudes], shape)

    def powers(self, *shape: int) -> Array:
        return 2.0 ** self.small(*shape, most=2)

    def test_weights_as_checkpoints_store_them(self) -> None:
        nvfp4 = "b_type = fp4; b_scale = group; group_size = 16; b_scale_type = e4m3"
        for arch, keys, values, block in (
            ("gfx90a", "b_type = mxfp4", FP4, (32, 1)),
            ("gfx950", "b_type = mxfp4", FP4, (32, 1)),
            ("gfx942", nvfp4, FP4, (16, 1)),
            ("gfx1100", nvfp4, FP4, (16, 1)),
            ("gfx1201", "b_type = mxfp4", FP4, (32, 1)),
            ("gfx90a", "b_type = e4m3; b_scale = block; block_size = 32x64", E2M3, (64, 32)),
            ("gfx942", "b_type = i8; b_scale = group; group_size = 256", np.arange(128), (256, 1)),
            ("gfx942", "b_type = mxbf6", E3M2, (32, 1)),
        ):
            with self.subTest(arch=arch, keys=keys):
                self.configure(f"a_type = bf16; {keys}; c_type = f32; {SMALL}", arch)
                a, b = self.small(M, K), self.signed(values, K, N)
                scale = self.powers(-(-K // block[0]), -(-N // block[1]))
                self.same(
                    self.product(a=a, b=b, b_scale=scale), a @ (b * spread(scale, *block, over=b))
                )

    def test_f16_with_groups_of_half_a_fragment_on_gfx90a(self) -> None:
        keys = "a_type = f16; b_type = i4; b_scale = group; group_size = 16"
        self.configure(f"{keys}; c_type = f32; {SMALL}", "gfx90a")
        a, b, scale = self.small(M, K) * 2.0**-24, self.small(K, N), self.powers(K // 16, N)
        a[1] *= 2.0**31
        self.same(self.product(a=a, b=b, b_scale=scale), a @ (b * scale.repeat(16, 0)))

    def test_scaled_integers_that_are_multiplied_as_floats_reach_an_i8_c(self) -> None:
        keys = "type = i8; b_scale = group; group_size = 16; c_type = i8; epilogue = quantize"
        self.configure(f"{keys}; {SMALL}", "gfx950")
        a, b, scale = self.small(M, 32, most=1), self.small(32, N, most=1), self.small(2, N)
        got = self.product(a=a, b=b, b_scale=scale, quantize=1.0)
        self.same(got, a @ (b * scale.repeat(16, 0)))

    def test_split_k_with_blocks_of_c_that_span_waves(self) -> None:
        keys = "type = bf16; c_type = fp8; epilogue = swiglu | quantize_block; grid = splitk"
        self.configure(f"{keys}; tile = 32x256x64; waves = 1x4; fallback = no")
        self.verify("37x600x520", "splits=3")

    def test_a_zero_point_or_an_order_that_would_change_is_refused(self) -> None:
        keys = "a_type = bf16; b_type = i8; b_scale = channel; b_scale_type = bf16; reorder_k = yes"
        self.configure(f"{keys}; {SMALL}")
        inputs = {"a": self.small(M, 4), "b": self.small(4, 1), "b_scale": 1.0}
        self.assertIn("257", self.refusal(**inputs, b_zero=257.0, k_index=np.arange(4)))
        self.assertIn("a second time", self.refusal(**inputs, k_index=np.array([0, 0, 1, 1])))

    def test_the_least_mx_scales_count_on_gfx90a(self) -> None:
        self.configure(f"a_type = bf16; b_type = mxfp4; c_type = f32; {SMALL}", "gfx90a")
        a, b = self.small(M, 64) * 2.0**100, self.signed(FP4, 64, N)
        scale = 2.0 ** self.random.integers(-127, -123, (2, N))
        self.same(self.product(a=a, b=b, b_scale=scale), a @ (b * scale.repeat(32, 0)))

    def test_fp6_on_both_sides(self) -> None:
        for arch in ("gfx942", "gfx950"):
            self.configure(f"a_type = mxfp6; b_type = mxbf6; c_type = f32; {SMALL}", arch)
            a, b = self.signed(E2M3, M, 96), self.signed(E3M2, 96, N)
            a_scale, b_scale = 2.0 ** self.small(M, 3, most=1), 2.0 ** self.small(3, N, most=1)
            got = self.product(a=a, b=b, a_scale=a_scale, b_scale=b_scale)
            self.same(got, (a * a_scale.repeat(32, 1)) @ (b * b_scale.repeat(32, 0)))

    def test_zero_points_with_and_without_kernels_for_them(self) -> None:
        keys = "a_type = i8; a_scale = channel; b_type = i4; b_scale = group; group_size = 32"
        a, b = self.small(M, K, most=20), self.small(K, N, most=7)
        a_scale, a_zero = self.powers(M, 1), self.small(M, 1, most=9)
        b_scale, b_zero = self.powers(K // 32, N), self.small(K // 32, N)
        for taken in ("auto", "a", "both"):
            self.configure(f"{keys}; zero_points = {taken}; c_type = f32; {SMALL}")
            for zeros in ({}, {"a_zero": a_zero}, {"a_zero": a_zero, "b_zero": b_zero}):
                got = self.product(a=a, b=b, a_scale=a_scale, b_scale=b_scale, **zeros)
                weights = b - zeros.get("b_zero", 0 * b_zero).repeat(32, 0)
                self.same(
                    got, (a - zeros.get("a_zero", 0)) * a_scale @ (weights * b_scale.repeat(32, 0))
                )

    def test_a_zero_point_for_a_whole_channel(self) -> None:
        self.configure(
            f"a_type = f16; b_type = i4; b_scale = channel; zero_points = b; c_type = f32; {SMALL}"
        )
        a, b = self.small(M, K), self.small(K, N, most=7)
        scale, zero = self.powers(1, N), self.small(1, N)
        self.same(self.product(a=a, b=b, b_scale=scale, b_zero=zero), a @ ((b - zero) * scale))

    def test_sparse_int4(self) -> None:
        self.configure(
            f"a_type = f16; b_type = i4; b_scale = group; sparse = b; c_type = f32; {SMALL}"
        )
        kept = self.random.permuted(np.tile([1, 1, 0, 0], (N, K // 4, 1)), axis=2).reshape(N, K).T
        a, b, scale = self.small(M, K), self.small(K, N, most=7) * kept, self.powers(3, N)
        self.same(self.product(a=a, b=b, b_scale=scale), a @ (b * spread(scale, 128, 1, over=b)))

    def test_a_shard_that_starts_inside_a_block(self) -> None:
        keys = "a_type = bf16; b_type = e4m3; b_scale = block; block_size = 16x32"
        self.configure(f"{keys}; c_type = f32; {SMALL}")
        whole, scale = self.small(384, 256), self.powers(3, 2)
        a, shard = self.small(M, K), np.s_[96:, 112:152]
        got = self.product(a=a, b=whole[shard], b_scale=scale.repeat(4, 0).repeat(8, 1)[3:, 7:10])
        self.same(got, a @ (whole * spread(scale, 128, 128, over=whole))[shard])

    def test_a_column_that_a_lacks_is_refused(self) -> None:
        self.configure(f"type = f16; reorder_k = yes; {SMALL}")
        said = self.refusal(a=self.small(M, 4), b=self.small(4, N), k_index=np.array([0, 1, 4, 2]))
        self.assertIn("k_index[2] is 4", said)

    def test_layers_chain_in_mxfp4(self) -> None:
        self.configure(f"type = bf16; c_type = fp4; epilogue = quantize_mx; {SMALL}", "gfx950")
        a, b = self.small(M, K), self.small(K, N)
        hidden = self.product(a=a, b=b, c_scale="scales.npy")
        scales, exact = np.load(self.folder / "scales.npy"), a @ b
        peaks = np.stack([abs(block).max(axis=1) for block in np.hsplit(exact, [32])], axis=1)
        self.same(scales, 2.0 ** np.ceil(np.log2(peaks / 6)))
        wanted = exact / spread(scales, 1, 32, over=exact)
        self.same(abs(hidden - wanted), abs(abs(wanted)[..., None] - FP4).min(axis=-1))
        self.configure(f"type = mxfp4; c_type = f32; {SMALL}", "gfx950")
        w, w_scale = self.signed(FP4, N, 24), self.powers(2, 24)
        got = self.product(a=hidden, b=w, a_scale=scales, b_scale=w_scale)
        self.same(
            got, hidden * spread(scales, 1, 32, over=hidden) @ (w * spread(w_scale, 32, 1, over=w))
        )


if __name__ == "__main__":
    unittest.main()
