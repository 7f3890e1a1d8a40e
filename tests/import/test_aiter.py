#!/usr/bin/env python3
"""Importing AITER's CSV files. CKGEN names the program."""

import random
import re
import unittest

from importing import ImportTest, keys

SHAPE = "M,N,K\n16,256,512\n"
PLAIN = "M,N,K,bias,dtype,outdtype,scaleAB,bpreshuffle\n16,256,512,"
LAYER = {
    "token": "16",
    "model_dim": "512",
    "inter_dim": "256",
    "expert": "9",
    "topk": "2",
    "act_type": "ActivationType.Silu",
    "dtype": "torch.bfloat16",
    "q_dtype_a": "torch.bfloat16",
    "q_dtype_w": "torch.bfloat16",
    "q_type": "QuantType.No",
    "use_g1u1": "1",
    "doweight_stage1": "0",
}
FP8 = {"q_dtype_a": "torch.float8_e4m3fnuz", "q_dtype_w": "torch.float8_e4m3fnuz"}
FP4 = {"q_dtype_w": "torch.float4_e2m1fn_x2", "q_type": "QuantType.per_1x32"}


def layers(*changes):
    rows = [LAYER | change for change in changes]
    return "\n".join(",".join(row) for row in [rows[0], *(row.values() for row in rows)])


def holds(spelt, size):
    numbers = [int(number) for number in re.findall(r"\d+", spelt)]
    first, last, step = (numbers + [numbers[0], 1][len(numbers) - 1 :])[:3]
    return size in range(first, last + 1, step)


class Aiter(ImportTest):
    def only(self, name, text, flags=""):
        (section,) = self.imported(f"{self.write(name, text)} {flags}").values()
        return section

    def test_each_kind_of_gemm(self):
        weights = "M,N,K,q_dtype_w\n16,256,512,torch."
        batched = "B,M,N,K\n4,16,256,512\n"
        cases = (
            ("a8w8_untuned_gemm", weights + "int8", "", "type = i8; scale = channel"),
            (
                "a8w8_bpreshuffle_untuned_gemm_x",
                weights + "float8_e4m3fn",
                "",
                "type = fp8; scale = channel; preshuffle = yes",
            ),
            (
                "x_a8w8_blockscale_tuned_gemm",
                SHAPE,
                "--type fp16",
                "type = fp8; scale = block; c_type = f16",
            ),
            ("a4w4_blockscale_untuned_gemm", SHAPE, "", "type = fp4; scale = mx"),
            ("a8w8_untuned_batched_gemm", batched, "", "type = i8; scale = channel; batches = 4"),
            ("bf16_untuned_batched_gemm", batched, "", "type = bf16; batches = 4"),
            (
                "batched_gemm_a8w8_blockscale_mxscale_tuned",
                batched,
                "",
                "type = fp8; scale = block; a_scale_type = e8m0; b_scale_type = e8m0; batches = 4",
            ),
            (
                "asm_a8w8_gemm",
                "M,N,K,bias,outdtype\n16,256,512,True,torch.bfloat16",
                "",
                "type = i8; scale = channel; epilogue = bias; bias_type = f32",
            ),
            (
                "x",
                PLAIN + "True,torch.float16,torch.float32,False,TRUE",
                "",
                "type = f16; c_type = f32; epilogue = bias; bias_type = f16; preshuffle = yes",
            ),
            (
                "x",
                PLAIN + "False,torch.float8_e4m3fnuz,torch.bfloat16,True,False",
                "",
                "type = fp8; scale = tensor",
            ),
            ("bf16", SHAPE, "--kind a8w8_fp8", "type = fp8; scale = channel"),
            ("x", SHAPE, "--type f16", "type = f16"),
        )
        for name, text, flags, expected in cases:
            with self.subTest(name=name, text=text):
                section = self.only(name + ".csv", text, flags)
                self.assertEqual(section, keys(expected + "; shapes = 16 x 256 x 512"))

    def test_each_kind_of_layer(self):
        sizes = "; experts = 9; top_k = 2; hidden = 512; intermediate = 256; tokens = 16"
        cases = (
            ({"act_type": "ActivationType.Gelu"}, "type = bf16; activation = geglu"),
            (FP8 | {"q_type": "QuantType.per_Token"}, "type = fp8; scale = channel"),
            (FP8 | {"q_type": "QuantType.per_Tensor"}, "type = fp8; scale = tensor"),
            (FP8 | {"q_type": "QuantType.per_1x128"}, "type = fp8; scale = block"),
            (
                FP8 | FP4 | {"act_type": "ActivationType.Situv2"},
                "a_type = e4m3; b_type = fp4; scale = mx; activation = situ_glu",
            ),
            (
                FP4 | {"act_type": "ActivationType.Swiglu"},
                "a_type = bf16; b_type = fp4; b_scale = mx; activation = clamped_swiglu(7, 1.702)",
            ),
            (
                FP4 | {"q_dtype_w": "torch.int4"},
                "a_type = bf16; b_type = i4; b_scale = group; group_size = 32; zero_points = none",
            ),
        )
        for change, expected in cases:
            with self.subTest(change=change):
                self.assertEqual(self.only("x.csv", layers(change)), keys(expected + sizes))

    def test_a_tuned_file_gives_its_archs_and_loses_its_kernels(self):
        rows = [f"gfx950,256,{m},256,512,k{m},1.5" for m in (64, 16, 32, 128, 16)]
        text = "\n".join(["gfx,cu_num,M,N,K,kernelName,us", *rows, "gfx1250,1,7,128,512,k,2"])
        section = self.only("bf16_tuned_gemm.csv", text)
        self.assertEqual(section["shapes"], "7 x 128 x 512, 16..128 step 16 x 256 x 512")
        self.assertIn("arch = gfx950\n", self.text)
        self.assertIn(";   AITER's kernels and their times", self.text)
        self.assertIn("for 1 operation", self.ckgen("c.ini"))

    def test_the_ranges_hold_every_shape(self):
        draw = random.Random(1)
        for pairs in (5, 250):
            sides = [(draw.randint(64, 255), 8 * draw.randint(8, 31)) for _ in range(pairs)]
            shapes = [
                (3 * draw.randint(1, 9), *side) for side in sides for _ in range(draw.randint(1, 6))
            ]
            text = "M,N,K\n" + "".join(f"{m},{n},{k}\n" for m, n, k in shapes)
            entries = [
                item.split(" x ") for item in self.only("bf16.csv", text)["shapes"].split(", ")
            ]
            self.assertLessEqual(len(entries), 15)
            for shape in shapes:
                self.assertTrue(any(all(map(holds, entry, shape)) for entry in entries), shape)

    def test_files_as_people_save_them(self):
        for text, encoding in (
            ("M,N,K\r\n16,256,512\r\n,,\r\n", "utf-8-sig"),
            ("k\tn\tm\n5.12E+02\t256\t16", "utf-16"),
            (
                'sep=;\nMy shapes, from "a run"\n\n"M";"N";"K";note\n16,0;256;"512";"a;\n""b"""\n',
                "utf-8",
            ),
            (",M, N ,K,\n0, 16.0,256\u00a0,512,\n# again\nK,N,M\n512,256,16\n", "utf-8"),
        ):
            with self.subTest(text=text):
                section = self.imported(self.write("bf16.csv", text, encoding))["bf16"]
                self.assertEqual(section, keys("type = bf16; shapes = 16 x 256 x 512"))

    def test_nothing_is_guessed(self):
        for name, text, flags, message in (
            ("x", SHAPE, "", "x:1:1: error: neither the columns nor the file's name"),
            ("fp8_bf16", SHAPE, "", "neither the columns"),
            ("a8w8_a4w4", SHAPE, "", "neither the columns"),
            ("a8w8", SHAPE, "", "add a column q_dtype_w"),
            (
                "a8w8_fp8",
                PLAIN + "False,torch.float16,torch.float16,False,False",
                "",
                "says otherwise",
            ),
            ("x", SHAPE, "--kind a8w8_blokscale", "unknown word 'blokscale'"),
            ("x", SHAPE, "--type fp8", "f16, bf16 or f32; not 'fp8'"),
            ("bf16", SHAPE, "--tp 2", "--tp is only for a model's config.json"),
            ("bf16", "M,N,K,alpha\n1,2,3,4", "", "1:7: error: unknown column 'alpha'"),
            ("bf16", "M,N,K,m\n1,2,3,4", "", "the column m is there twice"),
            ("bf16", "M,N,K\n1,4,096,512", "", "2:9: error: this row has 4 cells"),
            ("bf16", "M;N;K\n1;4.000;512", "", "2:3: error: N takes a whole number"),
            ("bf16", "M,N,K\n#N/A,2,3\n1,2,3", "", "M takes a whole number"),
            ("bf16", "M,N,K\n1,1.43E+04,3", "", "N takes a whole number"),
            ("bf16", "M,N,K\n1,,512", "", "N takes a whole number"),
            ("bf16", "M,N,K\n1,2", "", "K takes a whole number"),
            ("bf16", 'M,N,K\n1,"2,3', "", "2:3: error: this quote is never closed"),
            ("bf16", "M,N,K\n", "", "has no operation to import"),
            ("bf16", "M,N\n1,2", "", "has no header"),
            ("x", PLAIN + "maybe,torch.float16,torch.float16,False,False", "", "True or False"),
            ("x", PLAIN + "False,torch.cfloat,torch.float16,False,False", "", "not 'torch.cfloat'"),
            ("x", "token,model_dim,inter_dim\n1,2,3", "", "needs the column expert"),
            ("x", layers({"use_g1u1": "0"}), "", "cannot carry over use_g1u1 = 0"),
            ("x", layers({"act_type": "ActivationType.Relu"}), "", "know that activation"),
            ("x", layers(FP8), "", "does not know those scales"),
            ("x", layers(FP8 | {"dtype": "torch.float16"}), "", "quantises them from bf16"),
            ("x", layers({"hidden_pad": "64"}), "", "skips no padding"),
            ("x", layers({"shared_expert_id": "8"}), "", "carry over shared_expert_id"),
            ("x", layers({"topk": "-1"}), "", "a layer has one top_k"),
            ("x", layers({"topk": "99"}), "", "2:1: error: cannot carry over e9_top99"),
        ):
            with self.subTest(text=text, message=message):
                self.refused(f"{self.write(name, text)} {flags}", message)

    def test_partial_leaves_out_only_what_it_names(self):
        name = self.write(
            "x.csv", layers({"doweight_stage1": "1", "token": "4"}, {}, {"topk": "99"})
        )
        self.refused(name, "x.csv:2:1: error: cannot carry over doweight_stage1 = 1")
        (section,) = self.imported(f"{name} --partial").values()
        self.assertEqual((section["tokens"], section["top_k"]), ("16", "2"))
        self.assertIn(";   doweight_stage1 = 1", self.text)
        self.assertIn(";   e9_top99", self.text)
        self.refused(
            self.write("x.csv", layers({"topk": "99"})) + " --partial", "no operation left"
        )
        self.refused(self.write("x.csv", layers({}, {"token": "x"})) + " --partial", "token takes")


if __name__ == "__main__":
    unittest.main()
