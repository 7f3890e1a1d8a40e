#!/usr/bin/env python3
"""Multistage loops that the compiler has spoilt before, and the corners of their loads."""

import json
import unittest

from fixture import Fixture

BLOCK = "type = fp8; scale = block; fallback = no"


class Loops(Fixture):
    def assert_clean(self, keys: str, arch: str = "gfx950") -> None:
        """The planner's first choice compiles with no spill, move or missing wait state."""
        self.configure(keys, arch)
        self.ckgen("build")
        target = json.loads((self.folder / "out" / "manifest.json").read_text())["targets"][0]
        (kernel,) = target["kernels"]
        self.assertFalse(target["operations"][0].get("passed_over"))
        self.assertEqual(kernel["object"]["scratch_bytes"], 0)
        self.assertEqual(kernel["object"]["accumulator_moves"], 0)

    def test_block_scales_move_no_accumulator(self) -> None:
        self.assert_clean(f"{BLOCK}; shapes = 4096x8192x8192")

    def test_a_long_mfma_gets_its_last_wait_state(self) -> None:
        self.assert_clean(
            f"{BLOCK}; tile = 96x128x128; waves = 1x4; mma = 32x32x64; stages = 1; grid = splitk; "
            "reduction = separate"
        )

    def test_accumulators_that_are_read_at_the_top_of_the_loop_are_waited_for(self) -> None:
        """Where two paths lead back to the top, clang counts wait states along the longer."""
        self.configure(
            "a_type = bf16; b_type = i4; b_scale = group; group_size = 32; tile = 32x128x256; "
            "waves = 1x2; k_waves = 2; mma = 32x32x4; stages = 2; grid = splitk; "
            "reduction = separate; fallback = no; layout = rcc; grouped = yes; n = 5120; "
            "epilogue = bias_m | swiglu | mul; shapes = 1..64 x 5120 x 8192",
            "gfx908",
        )
        self.assertNotIn("wait state", self.ckgen("build"))
        for keys, arch in (
            (
                "a_type = bf16; b_type = i4; b_scale = group; tile = 16x16x1024; k_waves = 1",
                "gfx942",
            ),
            (
                "type = f16; c_type = f32; layout = rcc; tile = 128x256x128; waves = 1x4; "
                "mma = 32x32x8; stages = 2; grid = streamk",
                "gfx90a",
            ),
        ):
            self.configure(f"{keys}; preshuffle = yes; fallback = no", arch)
            self.assertNotIn("wait state", self.ckgen("build"))

    def test_a_write_that_some_waves_skip_hides_no_wait_state(self) -> None:
        self.configure(
            "a_type = f16; b_type = i4; b_scale = group; group_size = 32; layout = rcc; "
            "c_type = e4m3fnuz; epilogue = silu | alpha | mul_m | quantize; "
            "shapes = 1000 x 28672 x 2880",
            "gfx908",
        )
        self.assertNotIn("wait state", self.ckgen("build"))

    def test_a_fixed_k_does_not_spill(self) -> None:
        self.assert_clean(
            "type = bf16; k = 2880; tile = 256x256x64; waves = 2x4; stages = 2; fallback = no"
        )

    def test_rdna3_holds_64x64_of_c_in_a_wave(self) -> None:
        """That leaves room for only one set of B's fragments."""
        self.assert_clean("type = bf16; tile = 256x128x32; waves = 4x2; fallback = no", "gfx1100")
        self.assertIn("passed", self.verify("130x136x168"))

    def test_wmmas_stay_above_a_branch_in_the_loop(self) -> None:
        """Only some of the threads copy so narrow a B."""
        keys = "type = f16; layout = rrr; tile = 256x32x64; scheduler = pingpong; stages = 1"
        self.assert_clean(f"{keys}; fallback = no", "gfx1151")

    def test_positions_are_shifted_for_a_k_block_under_a_word_of_them(self) -> None:
        keys = "type = i8; sparse = b; b_scale = group; group_size = 64; tile = 32x32x256"
        for arch in ("gfx942", "gfx1201"):
            self.configure(f"{keys}; fallback = no", arch)
            self.assertIn("passed", self.verify("33x40x512"))

    def test_buffered_scales_outlast_their_slots(self) -> None:
        """K has more tiles than LDS has slots, and both it and M end inside a tile."""
        self.configure(f"{BLOCK}; tile = 96x64x128; waves = 2x2; stages = 1", "gfx950")
        self.ckgen("generate")
        (source,) = self.folder.glob("out/kernels/gfx950/*96x64x128*.hip")
        self.assertIn("BufferedScalesA", source.read_text())
        for words in ("batch=2", "a_scale.across"):
            self.ckgen(
                "verify", "--device=sim", "--shape=130x64x4624", f"--with={words}", "--whole"
            )

    def test_waves_along_k_take_their_own_scales(self) -> None:
        """A share is shorter than a block of scales, and K ends before the last shares start."""
        self.configure(f"{BLOCK}; preshuffle = yes; tile = 16x32x256; k_waves = 4", "gfx942")
        self.assertIn("passed", self.verify("17x40x600 3x16x40"))

    def test_sparse_k_tiles_come_in_pairs_with_their_positions_queued(self) -> None:
        """K has odd and even counts of tiles, whole and ragged, and splits start inside a pair."""
        self.configure(
            "type = bf16; sparse = b; tile = 32x64x64; waves = 1x2; stages = 3; grid = splitk; "
            "fallback = no",
            "gfx950",
        )
        self.ckgen("generate")
        (source,) = self.folder.glob("out/kernels/gfx950/*32x64x64*.hip")
        self.assertIn("pair_start", source.read_text())
        self.assertIn("DEPTH = 3", source.read_text())
        for splits in (1, 3):
            shapes = "33x72x8 33x72x128 33x72x328 33x72x576"
            self.assertIn("passed", self.verify(shapes, f"splits={splits}"))

    def test_a_vector_that_ends_a_matrix_reads_nothing_past_it(self) -> None:
        """Rows of 9 and 13 elements start at odd addresses, and one wide kernel takes them."""
        self.configure("type = f16; layout = crc; tile = 32x32x32; fallback = no", "gfx950")
        self.assertIn("passed", self.verify("9x13x65 33x9x1", "a.offset=1 b.offset=3 c.offset=5"))
        self.assertIn("lda (7) is under 8", self.ckgen("verify", "--shape=7x16x64", status=2))


if __name__ == "__main__":
    unittest.main()
