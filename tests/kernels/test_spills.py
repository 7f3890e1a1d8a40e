"""A kernel of each kind that has spilled. Each must build with no spills, or the planner must know
that it may spill, and then a neighbour of the same kind that it trusts must build with none.
"""

import json
import re
import unittest

from compilers import find_nvcc, find_nvrtc
from fixture import Fixture

OWN_OP = (
    "[op.own]; expr = max(x - mean, floor_at) * gain + rest; constants = floor_at; "
    "per_row = mean; per_column = gain; tensors = rest"
)


class Spills(Fixture):
    def builds_cleanly(self, *words: str) -> None:
        self.assertIn("with no spills", self.ckgen("build", *words))

    def configure_kernel(self, arch: str, problem: str, kernel: str) -> None:
        self.configure(f"{problem}; {kernel}; fallback = no; {OWN_OP}", arch)

    def fits(self, arch: str, problem: str, kernel: str) -> None:
        self.configure_kernel(arch, problem, kernel)
        self.assertNotIn("may spill", self.ckgen("explain") + self.ckgen("generate"))
        if arch.startswith("sm_") and not find_nvcc():
            self.skipTest("there is no nvcc")
        self.builds_cleanly()

    def needs(self, change: str, arch: str, problem: str, kernel: str) -> None:
        """Auto would pass the kernel over, and it fits once `change` has replaced a key."""
        self.configure_kernel(arch, problem, kernel)
        self.assertIn("may spill", self.ckgen("explain"))
        self.assertIn("may spill", self.ckgen("generate"))
        self.fits(arch, problem, re.sub(rf"{change.split()[0]} = \w+", change, kernel))

    def test_nvcc_ends_on_loops_that_carry_accesses(self) -> None:
        for problem in ("sparse = b", "k = 456; n = 512"):
            self.fits(
                "sm_90a",
                f"type = bf8; batch_pointers = yes; {problem}",
                "tile = 64x128x64; waves = 2x4; stages = 2; vector_a = 8",
            )

    def test_a_step_converted_early(self) -> None:
        self.needs(
            "tile = 16x32x64",
            "sm_80",
            "a_type = bf16; b_type = e4m3; layout = rcc",
            "tile = 16x32x256; waves = 1x2; stages = 1; store = cshuffle",
        )

    def test_accumulators_that_a_prescaled_loop_copies(self) -> None:
        self.needs(
            "tile = 256x192x32",
            "gfx90a",
            "type = f16",
            "tile = 256x256x32; waves = 2x2; mma = 32x32x8; stages = 1",
        )

    def test_gaps_between_rdnas_fragments(self) -> None:
        self.needs(
            "tile = 96x32x64",
            "gfx1103",
            "type = bf16",
            "tile = 96x32x128; waves = 2x2; stages = 2",
        )

    def test_sums_beside_blocks_of_c(self) -> None:
        chain = "c_type = e4m3; epilogue = row_sum | mul | tanh | column_sum | quantize_block"
        for arch, problem in (
            ("gfx1100", "type = f16; preshuffle = yes"),
            ("gfx1201", "a_type = i8; a_scale = tensor; b_type = fp8; b_scale = block"),
            ("gfx1200", "type = bf16; sparse = b"),
        ):
            with self.subTest(arch):
                self.configure(f"{problem}; {chain}; shapes = 1x10240x7168", arch)
                self.builds_cleanly()

    def test_a_fallback_as_narrow_as_a_gated_block_of_c(self) -> None:
        if not find_nvcc():
            self.skipTest("there is no nvcc")
        self.configure(
            "a_type = fp4; a_scale = mx; b_type = e3m2; b_scale = block; b_scale_type = e8m0; "
            "block_size = 1x16; c_type = fp4; grouped = yes; epilogue = swiglu | quantize_mx; "
            "shapes = 8x256x200; max_kernels = 2",
            "sm_80",
        )
        self.builds_cleanly()

    def test_fp8_fragments_turned_into_halves(self) -> None:
        self.needs(
            "tile = 16x256x64",
            "sm_90a",
            "type = e5m2; c_type = e5m2fnuz; epilogue = bias | quantize_block",
            "tile = 32x256x64; waves = 1x4; mma = 16x8x32; stages = 4; transpose_c = no",
        )

    def test_addresses_that_a_direct_store_keeps(self) -> None:
        self.needs(
            "tile = 32x128x32",
            "sm_80",
            "type = bf16; layout = ccr; epilogue = mul_m | alpha | bias | swiglu | add",
            "tile = 64x256x32; waves = 2x4; stages = 4; store = direct; grid = persistent",
        )

    def test_a_block_of_c_in_accesses(self) -> None:
        self.needs(
            "vector_c = 2",
            "sm_90a",
            "type = f16; c_type = e4m3fnuz; layout = rrr; sparse = a; "
            "epilogue = add | bias_m | gelu | quantize_block",
            "tile = 64x128x32; waves = 4x1; mma = 64x128x32; vector_c = 1",
        )

    def test_inputs_of_rotated_lines(self) -> None:
        self.fits(
            "sm_90a",
            "type = tf32; epilogue = tanh | beta",
            "tile = 64x256x32; waves = 4x2; vector_c = 1; store = cshuffle; transpose_c = no",
        )
        self.fits(
            "sm_90a",
            "type = f16; c_type = bf16; epilogue = bias | mul | silu",
            "tile = 64x64x64; waves = 4x1; vector_c = 1; store = cshuffle; transpose_c = no",
        )

    def test_a_ring_that_stores_an_element_at_a_time(self) -> None:
        for smaller, problem, kernel in (
            (
                "64x160x64",
                "type = bf16; epilogue = add",
                "tile = 128x160x64; waves = 4x1; scheduler = pingpong; store = direct",
            ),
            (
                "80x128x64",
                "type = bf16; sparse = b",
                "tile = 128x192x64; waves = 1x4; scheduler = pingpong; store = cshuffle",
            ),
            (
                "48x128x64",
                "type = bf16; sparse = b; epilogue = add",
                "tile = 96x128x64; waves = 1x4; scheduler = pingpong; store = direct",
            ),
            (
                "64x256x128",
                "type = fp8; scale = block",
                "tile = 128x256x128; waves = 4x2; store = cshuffle",
            ),
        ):
            with self.subTest(problem):
                keys = f"{kernel}; vector_c = 1; grid = persistent"
                self.needs(f"tile = {smaller}", "sm_90a", problem, keys)

    def test_vectors_loaded_before_any_store(self) -> None:
        for smaller, problem, kernel in (
            (
                "128x128x64",
                "type = bf16; epilogue = bias",
                "tile = 128x192x64; waves = 4x1; scheduler = pingpong",
            ),
            (
                "128x128x128",
                "type = i8; scale = channel; epilogue = bias",
                "tile = 128x256x128; waves = 8x1",
            ),
        ):
            with self.subTest(problem):
                keys = f"{kernel}; store = cshuffle; grid = persistent"
                self.needs(f"tile = {smaller}", "sm_90a", problem, keys)

    def test_places_hoisted_out_of_a_persistent_grid(self) -> None:
        self.fits(
            "gfx950",
            "type = f16; epilogue = bias | add | silu",
            "tile = 16x128x128; waves = 1x4; vector_b = 1; stages = 2; transpose_c = no; "
            "store = cshuffle; grid = persistent",
        )

    def test_more_such_places_than_there_is_room_for(self) -> None:
        self.needs(
            "tile = 32x32x64",
            "gfx1100",
            "type = f16; layout = rcc",
            "tile = 64x32x64; waves = 2x2; vector_a = 1; vector_b = 1; stages = 2; "
            "scheduler = intrawave; store = cshuffle; grid = persistent",
        )

    def test_a_packed_b_in_each_turn(self) -> None:
        self.fits(
            "gfx908",
            "type = f16; layout = rrr; preshuffle = yes",
            "tile = 128x192x64; waves = 2x2; mma = 32x32x8; stages = 2; store = cshuffle; "
            "grid = splitk; reduction = separate; pad_n = no",
        )

    def test_block_scales_in_each_turn(self) -> None:
        self.fits(
            "gfx950",
            "type = fp8; scale = block; n = 7168; k = 2048; grouped = yes; epilogue = mul_m",
            "tile = 128x128x256; waves = 1x8; stages = 2; store = cshuffle; grid = tiled",
        )

    def test_parts_added_outside_the_accumulation_registers(self) -> None:
        self.needs(
            "tile = 128x96x64",
            "gfx908",
            "type = f16; layout = rcc",
            "tile = 192x96x64; waves = 2x1; mma = 32x32x8; vector_a = 2; stages = 1; "
            "store = direct; grid = splitk; reduction = ordered",
        )

    def test_a_long_epilogue_is_unrolled(self) -> None:
        self.configure(
            "type = bf16; c_type = e5m2; epilogue = tanh | gelu | beta | quantize; "
            "tile = 128x128x32; waves = 1x2; vector_c = 1; store = cshuffle; fallback = no"
        )
        self.builds_cleanly()

    def test_a_fallback_keeps_no_address_of_an_element(self) -> None:
        self.configure("type = bf8; layout = ccr; tile = 16x16x64; waves = 1x1")
        self.builds_cleanly()

    def test_the_arguments_stay_out_of_memory(self) -> None:
        self.configure(
            "a_type = f16; b_type = e5m2fnuz; layout = rrr; grouped = yes; tile = 128x48x64; "
            "waves = 2x1; mma = 16x16x16; stages = 1; store = direct; fallback = no",
            "gfx908",
        )
        self.builds_cleanly()

    def test_a_fallback_always_fits(self) -> None:
        for problem in (
            "a_type = bf16; b_type = i4; b_scale = group; epilogue = swiglu | mul",
            "type = f16; grouped = yes; batch_invariant = yes; shapes = 114x20x257; "
            "epilogue = bias_m | bias | swiglu | own(0.25) | tanh | beta",
        ):
            self.configure(f"{problem}; {OWN_OP}", "sm_80")
            self.ckgen("generate")
            manifest = json.loads((self.folder / "out" / "manifest.json").read_text())
            names = [kernel["name"] for kernel in manifest["targets"][0]["kernels"]]
            self.assertEqual(sum("fallback" in name for name in names), 1, names)

    def test_sums_moved_early_to_meet_a_matrix(self) -> None:
        self.needs(
            "tile = 112x192x64",
            "gfx950",
            "type = bf16; layout = ccr; preshuffle = yes; epilogue = alpha | swiglu | mul_m | beta",
            "tile = 128x192x64; waves = 1x2; vector_a = 2; stages = 2; store = direct",
        )

    def test_teams_whose_lanes_store(self) -> None:
        self.needs(
            "tile = 128x80x64",
            "sm_90a",
            "type = bf16; epilogue = alpha | beta",
            "tile = 128x144x64; waves = 4x1; scheduler = pingpong; vector_c = 2",
        )

    def test_the_zeros_of_an_empty_k_with_groups(self) -> None:
        self.fits("sm_90a", "type = bf16; grouped = yes", "tile = 128x256x64; mma = 64x256x16")

    def test_promoted_tiles_need_uniform_registers(self) -> None:
        """These spill once any loop before the main one may diverge."""
        for keys in ("tile = 128x256x128; waves = 8x1", "tile = 192x128x128; waves = 12x1"):
            self.fits("sm_90a", "type = fp8; scale = block", f"{keys}; grid = persistent")

    @unittest.skipUnless(find_nvrtc(), "there is no NVRTC")
    def test_nvrtc_compiles_shared_tiles(self) -> None:
        self.configure(
            "type = bf16; tile = 64x64x64; grid = splitk; reduction = separate; fallback = no",
            "sm_80, sm_90a",
        )
        self.builds_cleanly(f"--compiler={find_nvrtc()}")

    @unittest.skipUnless(find_nvrtc(), "there is no NVRTC")
    def test_nvrtc_compiles_each_part_of_the_ring(self) -> None:
        for kernel in (
            "tile = 128x144x64; waves = 4x1; scheduler = pingpong; vector_a = 1; vector_c = 1",
            "tile = 80x128x64; waves = 1x8; cluster = 3x1; store = cshuffle",
            "tile = 128x80x64; waves = 8x1; cluster = 1x2; reduction = cluster",
        ):
            self.configure(f"type = bf16; {kernel}; fallback = no", "sm_90a")
            self.builds_cleanly(f"--compiler={find_nvrtc()}")


class OnAuto(Fixture):
    """Configs with their kernel keys on auto, of which a compiler once made a flawed kernel."""

    def build(self, arch: str, keys: str) -> list[int]:
        """Returns the accumulator moves in each kernel's main loop."""
        self.configure(f"{keys}; fallback = no", arch)
        self.assertIn("with no spills", self.ckgen("build"))
        manifest = json.loads((self.folder / "out" / "manifest.json").read_text())
        return [k["object"]["accumulator_moves"] for k in manifest["targets"][0]["kernels"]]

    def test_a_fixed_k(self) -> None:
        self.build("gfx950", "type = bf16; k = 2880; shapes = 16384x2880x2880")

    def test_block_scales_with_packed_weights(self) -> None:
        keys = "type = fp8; scale = block; preshuffle = yes; layout = crr"
        self.build("gfx950", f"{keys}; shapes = 8192x32001x4096")

    def test_int4_weights_on_gfx908(self) -> None:
        keys = "a_type = bf16; b_type = i4; b_scale = channel; epilogue = bias | relu"
        self.build("gfx908", f"{keys}; shapes = 8192x128256x4096")

    @unittest.skipUnless(find_nvcc(), "there is no nvcc")
    def test_int8_on_sm_90a(self) -> None:
        self.build("sm_90a", "type = i8; shapes = 32..4096 x 10240 x 5120")

    def test_block_scales_move_no_accumulator(self) -> None:
        moves = self.build("gfx950", "type = fp8; scale = block; shapes = 4096x8192x8192")
        self.assertEqual(set(moves), {0})

    def test_a_short_k_lacks_no_wait_state(self) -> None:
        keys = "type = fp8; scale = block; layout = rcc; grouped = yes; k = 129"
        self.build("gfx950", f"{keys}; shapes = 8192x130x129")
        self.ckgen("verify", "--device=sim", "--shape=70x130x129")


if __name__ == "__main__":
    unittest.main()
