#!/usr/bin/env python3
"""Importing logs of hipblaslt-bench commands. CKGEN names the program."""

import json
import unittest

from importing import ImportTest, keys

BENCH = "hipblaslt-bench -m 256 -n 16 -k 512 "
FP8 = "--a_type f8_r --b_type f8_r -r bf16_r --transA T "


def logged(n=16, more=""):
    return (
        f"hipblaslt-bench --api_method c -m 256 -n {n} -k 512 --lda 512 --ldb 512 --ldc 256 "
        "--ldd 256  --stride_a 0 --stride_b 0 --stride_c 0 --stride_d 0  --alpha 1.000000 "
        f"--beta 0.000000 --transA T --transB N --batch_count 1 --scaleA 0 --scaleB 0 {more} "
        "--a_type bf16_r --b_type bf16_r --c_type bf16_r --d_type bf16_r --scale_type f32_r "
        "--bias_type f32_r   --compute_type f32_r --algo_method index --solution_index 7 "
        "--activation_type none --any_stride --rotating 0 --cold_iters 0 --iters 0"
    )


class Hipblaslt(ImportTest):
    def test_commands_are_found_among_other_output(self):
        lines = (
            "[12:00:01][HIPBLASLT][Trace] A=0x7f00",
            "Run hipblaslt-bench to tune - or not.",
            "hipblaslt-bench --help",
            *[logged()] * 3,
            f"\x1b[36m(Worker pid=3)\x1b[0m {logged(1)}\x1b[0m",
            f"  12 /opt/rocm/bin/{logged(2)} 2>&1 | tee out",
            json.dumps({"log": logged(3) + "\n", "time": 1}),
            logged(4).replace(" --trans", " \\\n    --trans") + logged(99),
            logged(8, "--bias_vector --bias_source d"),
            logged(0),
        )
        self.assertEqual(
            self.imported(self.write("log", "\r\n".join(lines))),
            {
                "bf16_rcr": keys("type = bf16; layout = rcr; shapes = 1..99 x 256 x 512"),
                "bf16_rcr_bias": keys(
                    "type = bf16; layout = rcr; epilogue = bias; bias_type = f32; "
                    "shapes = 8 x 256 x 512"
                ),
            },
        )
        self.assertIn(";   products with a size of 0", self.text)
        for line in lines[6:9]:
            self.assertEqual(list(self.imported(self.write("log", "[x]\n" + line))), ["bf16_rcr"])

    def test_each_flag_has_its_key(self):
        cases = (
            ("-r f16_r", "type = f16; layout = rrr"),
            (
                "-r=f32_r --transB T --compute_type xf32_r",
                "type = f32; layout = crr; compute_type = tf32",
            ),
            (
                "-r i32_r --a_type i8_r --b_type i8_r --transA T --transB T --compute_type i32_r",
                "type = i8; c_type = i32; layout = ccr",
            ),
            (FP8 + "--scaleA 2 --scaleB 1", "type = fp8; a_scale = tensor; b_scale = channel"),
            (
                FP8 + "--scaleA --scaleB s --b_type bf8_r --scaleD --amaxD",
                "a_type = bf8; b_type = fp8; scale = tensor; epilogue = amax | scale_output",
            ),
            (FP8 + "--scaleA 3 --scaleB 3 --a_type f4_r", "a_type = fp8; b_type = fp4; scale = mx"),
            (
                FP8 + "--scaleAlpha_vector --swizzleA",
                "type = fp8; c_type = bf16; b_scale = channel; preshuffle = yes",
            ),
            (
                "-r f16_r --batch_count 6 --batch_mode 1",
                "type = f16; layout = rrr; batches = 6; batch_pointers = yes",
            ),
            (
                "-r f16_r --grouped_gemm -m 256 -n 0 -k 512",
                "type = f16; layout = rrr; grouped = yes; groups = 2",
            ),
            (
                "-r f16_r --beta 1 --activation_type swish",
                "type = f16; layout = rrr; epilogue = add | silu",
            ),
            (
                "-r f16_r --beta 2 --c_equal_d --activation_type clamp --activation_arg1 -1.5",
                "type = f16; layout = rrr; epilogue = beta | clamp(-1.5, inf)",
            ),
            (
                "-r f16_r --alpha -2 --beta 0.5 --bias_vector --use_e --activation_type gelu",
                "type = f16; layout = rrr; epilogue = alpha | add_scaled | bias | save | gelu_tanh",
            ),
        )
        for flags, expected in cases:
            with self.subTest(flags=flags):
                (section,) = self.imported(self.write("log", BENCH + flags)).values()
                self.assertEqual(
                    section, keys(f"layout = rcr; shapes = 16 x 256 x 512; {expected}")
                )

    def test_nothing_is_guessed(self):
        plain = BENCH + "-r f16_r "
        for line, message in (
            (logged().partition("--a_type")[0], "log:2:1: error: this command has no --b_type"),
            (logged().partition("--compute_type")[0], "has no --compute_type"),
            (logged().partition("_r --b_type")[0], "has no --b_type"),
            (logged().replace("--ldb", "INFO started --ldb"), "expected a flag, not 'INFO'"),
            (logged("4,096"), "n takes a whole number"),
            ("hipblaslt-bench -m 1 -n 1 -r f16_r", "has no -k"),
            (plain + "--alpha", "--alpha has no value"),
            (plain + "--beta 0,5", "beta takes a number"),
            (plain + "--new_scale 2", "log:2:46: error: unknown flag --new_scale"),
            (plain + "--gradient", "cannot carry over --gradient:"),
            (plain + "--amaxScaleA", "cannot carry over --amaxScaleA:"),
            (plain + "--swizzleB", "cannot carry over --swizzleB:"),
            (plain + "--scaleA 1001", "no such scales"),
            (plain + "--a_type f32_c", "--a_type f32_c: ckgen has nothing"),
            (plain + "--a_type f8_r", "rounds the wider input"),
            (plain + "--compute_input_typeA f8_r", "does not quantise"),
            (plain + "--activation_type dgelu", "--activation_type dgelu"),
            (plain + "--activation_type clamp", "lacks its bounds"),
            (plain + "--bias_vector --bias_source a", "--bias_source a"),
            (plain + "--beta 1 --c_type f32_r", "C must have the type of D"),
            (plain + "--use_e --aux_type f32_r", "E must have the type of D"),
            (plain + "--grouped_gemm -m 128", "differ only in"),
        ):
            with self.subTest(line=line):
                self.refused(self.write("log", f"start\n{line}\n"), message)
        self.refused(self.write("log", plain) + " --type bf16", "--type is only for")

    def test_logs_and_csv_files_are_joined(self):
        log = self.write("log", logged() + "\n" + logged(4, "--gradient"))
        table = self.write("a4w4_blockscale.csv", "M,N,K\n16,256,512")
        self.assertEqual(list(self.imported(f"{log} {table} --partial")), ["bf16_rcr", "fp4_mx"])
        self.assertIn(";   --gradient: ", self.text)
        self.refused(f"{log} {self.write('ck.json', '{}')}", "of different kinds")


if __name__ == "__main__":
    unittest.main()
