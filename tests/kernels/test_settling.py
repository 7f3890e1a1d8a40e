"""`build` plans again around a kernel that came out badly, and the other commands follow it. The
flaws are planted, so that these tests hold however good the kernels become.
"""

import json
import re
import shlex
import shutil
import subprocess
import unittest
from pathlib import Path
from typing import Any

import numpy as np
from compilers import find_nvcc, find_nvrtc
from fixture import CKGEN, Fixture

Json = dict[str, Any]
ROOT = Path(__file__).resolve().parents[2]
FAULTY = str(ROOT / "tests" / "sweep" / "clang-with-faults")
SMALL = "type = f16; tile = 32x32x32; fallback = no"


class Settling(Fixture):
    def setUp(self) -> None:
        super().setUp()
        shutil.rmtree(self.folder / "out", ignore_errors=True)
        self.environment |= {"CKSIM_CUS": "4", "COMPILES": str(self.folder / "compiles")}

    def plant(self, faults: str) -> None:
        """The cache cannot see what is planted, so each set of faults has its own."""
        cache = self.folder / f"cache-{hash(faults)}"
        self.environment |= {
            "CKGEN_COMPILER": FAULTY,
            "FAULTS": faults,
            "XDG_CACHE_HOME": str(cache),
        }

    def load(self, name: str) -> Json:
        target: Json = json.loads((self.folder / name).read_text())["targets"][0]
        return target

    def made(self, command: str, *words: str) -> Json:
        self.said = self.ckgen(command, *words)
        return self.load("out/manifest.json")

    def plain_kernel(self) -> Json:
        kernel: Json = self.made("generate")["kernels"][0]
        return kernel

    def files(self) -> dict[Path, bytes]:
        return {p: p.read_bytes() for p in (self.folder / "out").rglob("*") if p.is_file()}

    def test_each_flaw_is_passed_over(self) -> None:
        self.configure(SMALL)
        bad = self.plain_kernel()["name"]
        for fault, reason in (
            ("spills", r"spills to \d+ bytes of scratch"),
            ("moves", r"main loop has \d+ accumulator moves"),
            ("hasty", r"needs 2 wait states after the vector instruction at 0x\w+, and has 0"),
        ):
            with self.subTest(fault):
                self.plant(f"{fault}:{bad}.")
                target = self.made("build")
                (kernel,), (passed,) = target["kernels"], target["operations"][0]["passed_over"]
                self.assertNotEqual(kernel["name"], bad)
                self.assertEqual(kernel["settings"]["tile"], "32x32x32")
                self.assertEqual(kernel["object"]["scratch_bytes"], 0)
                self.assertEqual(kernel["object"]["accumulator_moves"], 0)
                self.assertEqual(passed["kernel"], bad)
                self.assertRegex(passed["reason"], reason)
                self.assertIn(f"x passed over {bad}: {passed['reason']}\n", self.said)

    def test_the_bytes_depend_only_on_the_compiler(self) -> None:
        self.configure(SMALL)
        self.plant(f"hasty:{self.plain_kernel()['name']}.")
        self.ckgen("build", "--check", status=1)
        self.ckgen("build", "-j4")
        first = self.files()
        self.ckgen("generate", "--check", status=1)
        self.environment["CKGEN_SIM"] = "/nowhere"
        self.ckgen("build", "--check")
        self.environment["XDG_CACHE_HOME"] = "/dev/null"
        shutil.rmtree(self.folder / "out")
        self.assertEqual(self.ckgen("build", "-j1").count("compiled afresh"), 1)
        self.assertEqual(self.files(), first)

    def test_what_the_user_set_stays(self) -> None:
        self.configure(SMALL)
        kernel = self.plain_kernel()
        keys = "; ".join(f"{key} = {value}" for key, value in kernel["settings"].items())
        self.configure(f"type = f16; {keys}; fallback = no")
        self.plant("spills:gemm")
        self.assertEqual([k["name"] for k in self.made("build")["kernels"]], [kernel["name"]])
        self.assertIn("SPILLS", self.said)
        before = self.files()
        self.plant("hasty:gemm")
        self.assertIn("can give wrong results", self.ckgen("build", status=3))
        self.assertEqual(self.files(), before)
        self.assertIn("wait states", self.ckgen("bench", "--device=sim", "--shape=8x8x8", status=3))

    def test_a_tuning_file_stays(self) -> None:
        self.configure(SMALL)
        self.ckgen("tune", "--device=sim", "--rounds=0", "--shape=32x32x64", "-o", "tuned.json")
        tuned = re.findall(r"gemm_\w+", (self.folder / "tuned.json").read_text())[0]
        config = self.folder / "t.ini"
        config.write_text(config.read_text().replace("[gemm", "tuning = tuned.json\n[gemm"))
        self.plant(f"spills:{tuned}.")
        self.assertIn(tuned, self.made("build")["operations"][0]["kernels"])
        self.assertIn("SPILLS", self.said)
        self.plant(f"hasty:{tuned}.")
        self.assertIn(f"{tuned} can give wrong results", self.ckgen("build", status=3))

    def test_the_search_ends_where_every_kernel_spills(self) -> None:
        self.configure("type = f16; shapes = 16x16x32; fallback = no")
        self.plant("spills:gemm")
        self.assertEqual(len(self.made("build")["kernels"]), 1)
        self.assertIn("SPILLS", self.said)

    def test_the_search_retreats_to_small_tiles(self) -> None:
        self.configure("type = f16; shapes = 8192x8192x8192; max_kernels = 1; fallback = no")
        sides = (64, 96, 128, 192, 256)
        self.plant(" ".join(f"spills:_{m}x{n}x" for m in sides for n in sides if m * n > 96 * 96))
        self.made("build")
        self.assertIn("with no spills", self.said)

    def test_a_fallback_is_replaced_and_batch_invariant_holds(self) -> None:
        self.configure("type = f16; batch_invariant = yes; shapes = 16x64x128")
        plain = self.made("generate")["kernels"]
        self.plant(" ".join(f"spills:{kernel['name']}." for kernel in plain))
        built = self.made("build")["kernels"]
        self.assertIn("with no spills", self.said)
        self.assertEqual(sum(kernel["fallback"] for kernel in built), 1)
        settings = [kernel["settings"] for kernel in plain + built]
        orders = {(s["mma"], s["tile"].split("x")[2], s.get("split_k")) for s in settings}
        self.assertEqual(len(orders), 1, orders)

    def test_the_other_commands_see_the_built_kernel(self) -> None:
        self.configure(f"{SMALL}; [gemm.other]; type = bf16; tile = 32x32x32; fallback = no")
        bad = self.plain_kernel()["name"]
        self.plant(f"spills:{bad}.")
        a, b = self.small(8, 16), self.small(16, 8)
        words = self.words_for({"a": a, "b": b})
        self.assertIn(f"with {bad}\n", self.ckgen("run", "--op=x", *words))
        words.remove("--plain")
        said = self.ckgen("run", "--op=x", *words)
        self.same(np.load(self.folder / "out.npy"), a @ b)
        self.assertNotIn("bf16", (self.folder / "compiles").read_text())
        good = self.made("build")["operations"][0]["kernels"][0]
        self.assertIn(f"with {good}\n", said)
        timing = "--op=x", "--device=sim", "--shape=32x32x64"
        self.assertIn(good, self.ckgen("bench", *timing))
        self.assertNotIn(f"{bad}\n", self.ckgen("tune", *timing, "--rounds=0", "-o", "new.json"))

    def test_verify_covers_both_plans_in_shards(self) -> None:
        self.configure(SMALL)
        bad = self.plain_kernel()["name"]
        self.plant(f"spills:{bad}.")
        good = self.made("build")["kernels"][0]["name"]
        for shard in "12":
            self.ckgen("verify", "--device=sim", f"--shard={shard}/2", f"--json={shard}.json")
        merge = [CKGEN, "merge", "1.json", "2.json", "--json=whole.json"]
        subprocess.run(merge, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
        report = self.load("whole.json")
        found = {k["name"]: (k["outcome"], k.get("replacement", False)) for k in report["kernels"]}
        self.assertEqual(found, {bad: ("passed", False), good: ("passed", True)})
        cases = report["operations"][0]["cases"]
        picks = {(case["kernel"], case.get("plain", False)) for case in cases}
        self.assertEqual(picks, {(good, False), (bad, True)})

        self.plant(f"hasty:{bad}. wrong:{good}.")
        self.ckgen("verify", "--device=sim", "--json=faults.json", status=1)
        failed = {kernel["name"]: kernel for kernel in self.load("faults.json")["kernels"]}
        self.assertIn("can give wrong results", failed[bad]["message"])
        command = next(case["command"] for case in failed[good]["cases"] if "command" in case)
        flags = shlex.split(command.split("t.ini ")[1])
        self.assertIn(f"FAIL {good}", self.ckgen("verify", *flags, status=1))

    def test_dispatch_gets_the_occupancy_of_the_machine_code(self) -> None:
        tiles = "tile = 16x16x32, 64x64x32, 128x128x32, 128x64x128"
        self.configure(f"type = bf16; {tiles}; fallback = no", "gfx908, gfx942")
        self.ckgen("build")
        table = (self.folder / "out" / "t.c").read_text()
        kernels = [
            kernel
            for target in json.loads((self.folder / "out/manifest.json").read_text())["targets"]
            for kernel in target["kernels"]
        ]
        occupancies = [kernel["occupancy"] for kernel in kernels]
        self.assertEqual([int(n) for n in re.findall(r"\.resident = (\d+)", table)], occupancies)
        for kernel in kernels:
            inspect = [CKGEN, "inspect", f"out/{kernel['object']['path']}", "--json=facts.json"]
            subprocess.run(inspect, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
            (facts,) = json.loads((self.folder / "facts.json").read_text())["kernels"]
            self.assertEqual(kernel["occupancy"], facts["workgroups_per_cu"], kernel["name"])

    def check_nvidia(self, compiler: str | None) -> None:
        """Asking for too many workgroups on a CU leaves ptxas too few registers."""
        if not compiler:
            self.skipTest("that compiler of NVIDIA's is missing")
        self.configure("type = bf16; tile = 128x64x32; fallback = no", "sm_80")
        bad = self.plain_kernel()
        original = (ROOT / "templates" / "arch" / "cuda.tpl").read_text()
        bound = f"${{threads == {bad['threads']} ? {2048 // bad['threads']} : least_resident}}"
        (self.folder / "own" / "arch").mkdir(parents=True, exist_ok=True)
        (self.folder / "own/arch/cuda.tpl").write_text(original.replace("${least_resident}", bound))
        target = self.made("build", "--templates=own", f"--compiler={compiler}")
        self.assertIn(f"passed over {bad['name']}: it spills", self.said)
        self.assertIn("with no spills", self.said)
        (kernel,) = target["kernels"]
        registers = -(-kernel["object"]["registers"] // 8) * 8
        warps = min(512 // registers * 4, 48)
        fitting = min(warps * 32 // kernel["threads"], 102400 // (kernel["lds_bytes"] + 1024))
        self.assertEqual(kernel["occupancy"], fitting)

    def test_nvcc(self) -> None:
        self.check_nvidia(find_nvcc())

    def test_serialised_wgmma_is_passed_over(self) -> None:
        if not find_nvcc():
            self.skipTest("there is no nvcc")
        self.configure("type = bf16; tile = 64x64x64; fallback = no", "sm_90a")
        bad = self.plain_kernel()["name"]
        remark = "ptxas info    : (C7512) wgmma.mma_async instructions are serialized due to that"
        nvcc = self.folder / "nvcc"
        nvcc.write_text(
            f'#!/bin/sh\ncase "$*" in *{bad}.*) echo "{remark}" ;; esac\nexec {find_nvcc()} "$@"\n'
        )
        nvcc.chmod(0o755)
        (kernel,) = self.made("build", f"--compiler={nvcc}")["kernels"]
        self.assertNotEqual(kernel["name"], bad)
        self.assertIn(f"passed over {bad}: ptxas has it wait for each wgmma", self.said)

    def test_nvrtc(self) -> None:
        self.check_nvidia(find_nvrtc())


if __name__ == "__main__":
    unittest.main()
