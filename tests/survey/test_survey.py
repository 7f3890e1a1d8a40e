#!/usr/bin/env python3
"""`ckgen survey` in cksim, and on a mock GPU whose every kernel takes 500 microseconds."""

import getpass
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import unittest
import uuid
from pathlib import Path
from typing import Any

TOP = Path(__file__).resolve().parents[2]
FAULTY_CLANG = TOP / "tests/sweep/clang-with-faults"
Survey = dict[str, Any]

TINY_SPREAD = """[library]
name = survey
arch = gfx942
[defaults]
tile = 16x16x64
grid = tiled
fallback = no
k = 512
shapes = 4x16x512
[gemm.first]
type = f16
[gemm.second]
type = bf16
"""

# The mock has too little memory for so many cases of a kernel.
VAST = 2

EVERY_CHIP = {
    "scalar_offset_range": "counts",
    "partial_dword": "reads 0",
    "vector_range": "each dword is checked",
    "lds_load_range": "writes 0",
    "pinned_float_atomics": "kept",
    "captured_memset": "clears",
    "f16_subnormals": "kept",
    "bf16_subnormals": "kept",
    "f16_sums": "24 bits",
}
GFX950 = EVERY_CHIP | {
    "xcd_order": "round-robin over 8",
    "fp8_sums": "14 bits",
    "fp8_scaled_sums": "14 bits",
    "f16_positions": "as in the guide",
    "i8_positions": "as in the guide",
    "f16_double_k_positions": "as in the guide",
    "i8_double_k_positions": "as in the guide",
    "packed_f32": "right",
}
FACTS = {
    "gfx908": EVERY_CHIP,
    "gfx90a": {"f16_subnormals": "flushed", "bf16_subnormals": "flushed", "packed_f32": "right"},
    "gfx942": {"fp8_sums": "24 bits", "i8_positions": "as in the guide"},
    "gfx950": GFX950,
    "gfx1100": {"f16_subnormals": "kept", "f16_sums": "24 bits"},
    "gfx1201": {"bf16_subnormals": "kept", "fp8_sums": "24 bits"},
}

# Each changes a probe's kernel to do what another chip would, and gives what must then be found.
OTHER_CHIPS = (
    ("scalar_offset_range", "in, 4 * THREADS)", "in, 8 * THREADS)", "does not count"),
    ("partial_dword", "describe(p.in, 6)", "describe(p.in, 8)", "reads all of it"),
    ("vector_range", "describe(p.out, 12)", "describe(p.out, 16)", "44332211 44332211 00000001 0"),
    ("lds_load_range", "  copy_to_lds(", "  if (!lane_id()) copy_to_lds(", "44332211 ffffffff"),
    ("xcd_order", "= xcd_id()", "= workgroup_id() / 2 % 8", "begins 0 0 1 1 2 2"),
    ("f16_positions", '"operands.positions"', '"0x44"', "pairs with 0 0 0 1 1 1 4"),
    ("packed_f32", "%2 op_sel:[0,1]", "%2 op_sel:[0,0]", "misreads in 1792 add, 1792 mul and 0"),
)


def by_name(rows: list[Survey], key: str = "name") -> dict[str, Survey]:
    return {row[key]: row for row in rows}


class Surveys(unittest.TestCase):
    """The folder's name stands for all that is private, and the tests share its cache."""

    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory(prefix="jane doe secret")
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)

    def setUp(self) -> None:
        self.file = self.folder / "survey.json"
        self.file.unlink(missing_ok=True)
        self.environment = os.environ | {
            "XDG_CACHE_HOME": str(self.folder / "cache"),
            "TMPDIR": str(self.folder),
        }

    def start(self, *words: str | Path, program: str = "CKGEN") -> subprocess.Popen[str]:
        return subprocess.Popen(
            [os.environ[program], *words],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            text=True,
            cwd=self.folder,
            env=self.environment,
        )

    def said(self, *words: str | Path, status: int = 0, program: str = "CKGEN") -> str:
        process = self.start(*words, program=program)
        said = process.communicate()[0]
        self.assertEqual(process.returncode, status, said)
        return said

    def read(self) -> Survey:
        """Every file is also searched for private things, code objects and all."""
        text = self.file.read_text()
        survey: Survey = json.loads(text)
        for code in survey["objects"].values():
            text = text.replace(code["hex"], bytes.fromhex(code["hex"]).decode("latin-1"))
            self.assertNotIn(b"clang version", bytes.fromhex(code["hex"]))
        for private in ("jane", "secret", str(TOP), str(Path.home()) + "/", "/usr/", "/tmp"):
            self.assertNotIn(private, text)
        for name in (socket.gethostname(), getpass.getuser()):
            self.assertNotRegex(self.file.read_text(), rf"(?<!\w){re.escape(name)}(?!\w)")
        self.assertNotRegex(text, r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
        return survey

    def survey(self, *words: str | Path, status: int = 0) -> Survey:
        self.printed = self.said("survey", *words, status=status)
        survey = self.read()
        self.assertEqual(survey["status"], status)
        return survey

    def templates(self, files: dict[str, str]) -> str:
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        for path, text in files.items():
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_text(text)
        return f"--templates={folder}"

    def on_the_mock(self, only: str, *words: str, status: int = 0) -> Survey:
        mock = os.environ["MOCK_GPU"]
        self.environment = {"CKRT_DRIVER": mock, "CKGEN_HIPBLASLT": mock} | self.environment
        spread = self.templates({"survey/spread.tpl": TINY_SPREAD})
        return self.survey(spread, "--only", only, *words, status=status)

    def with_faults(self, faults: str) -> str:
        """The cache cannot tell that this compiler's faults differ from test to test."""
        self.environment |= {"FAULTS": faults, "XDG_CACHE_HOME": tempfile.mkdtemp(dir=self.folder)}
        return f"--compiler={FAULTY_CLANG}"

    def test_the_probes_find_what_cksim_does(self) -> None:
        for arch, facts in FACTS.items():
            with self.subTest(arch):
                survey = self.survey("--device=sim", "--arch", arch, "--only", ",".join(facts))
                self.assertEqual({row["name"]: row["found"] for row in survey["facts"]}, facts)
                self.assertTrue(all(row["holds"] for row in survey["facts"]))

    def test_the_probes_notice_a_chip_that_differs(self) -> None:
        paths = ("survey/probes.tpl", "arch/hip_probes.tpl")
        files = {path: (TOP / "templates" / path).read_text() for path in paths}
        for _, old, new, _ in OTHER_CHIPS:
            self.assertEqual("".join(files.values()).count(old), 1, old)
            files = {path: text.replace(old, new) for path, text in files.items()}
        only = ",".join(name for name, *_ in OTHER_CHIPS)
        facts = by_name(self.survey("--device=sim", self.templates(files), "--only", only)["facts"])
        for name, _, _, found in OTHER_CHIPS:
            self.assertIn(found, facts[name]["found"])
            self.assertFalse(facts[name]["holds"])
        self.assertEqual(self.printed.count("DIFFERS"), len(OTHER_CHIPS))

    def test_cksim_models_the_figures(self) -> None:
        only = "launch,bf16_mma_rate,latency_lds,latency_8kb,latency_1gb,latency_arrival,"
        only += "read_2mb,read_1gb_nontemporal,write_1gb"
        survey = self.survey("--device=sim", "--only", only)
        self.assertEqual({row["measured"] for row in survey["figures"]}, {None})
        figures = {row["name"]: row["modelled"] for row in survey["figures"]}
        self.assertLess(figures["latency_8kb"], figures["latency_1gb"])
        self.assertLess(figures["read_1gb_nontemporal"], figures["read_2mb"])
        # An MI300X's data sheet has 1307 TFLOP/s and 5300 GB/s.
        self.assertTrue(1307 / 3 < figures["bf16_mma_rate"] <= 1307, figures)
        self.assertTrue(5300 / 3 < figures["read_1gb_nontemporal"] <= 5300, figures)

    def test_a_gpus_times_stand_beside_the_peers_and_both_models(self) -> None:
        survey = self.on_the_mock("launch,first")
        (row,), (kernel,), (figure,) = survey["timed"], survey["kernels"], survey["figures"]
        self.assertEqual((survey["simulated"], survey["dense_peer"]), (False, "hipBLASLt 1.2.1"))
        self.assertEqual((row["us"], row["dense"]["us"], figure["measured"]), (500, 1000, 500))
        for modelled in (row["modelled_us"], row["planner_us"], figure["modelled"]):
            self.assertTrue(0.5 < modelled < 50, modelled)
        self.assertTrue(kernel["cases_passed"] == kernel["cases"] - VAST > 10, kernel)
        self.assertIn("hipBLASLt 1.2.1: 2.000 times as long as ours", self.printed)
        self.assertRegex(self.printed, r"cksim's model: a median error of 9\d\.\d%")

    def test_a_fault_on_the_gpu_loses_nothing_else(self) -> None:
        """The mock's kernels cannot reach its pinned memory, so that probe faults."""
        compiler = self.with_faults("strays:gemm_f16")
        for manner, fault in (("aborts", "its process crashed"), ("lasts", "hipStreamSynchronize")):
            self.environment["MOCK_GPU_FAULT"] = manner
            only = "pinned_float_atomics,f16_sums,first,second"
            survey = self.on_the_mock(only, compiler, status=1)
            facts = by_name(survey["facts"])
            timed, kernels = (by_name(survey[part], "operation") for part in ("timed", "kernels"))
            for row in (facts["pinned_float_atomics"], timed["first"], kernels["first"]):
                self.assertIn(fault, row["fault"])
            self.assertRegex(kernels["first"]["shape"], r"^\d+x\d+x\d+$")
            self.assertEqual((facts["f16_sums"]["found"], timed["second"]["us"]), ("24 bits", 500))
            self.assertEqual(kernels["second"]["cases_passed"], kernels["second"]["cases"] - VAST)

    def test_a_peer_that_crashes_loses_only_its_own_times(self) -> None:
        for call, note in (
            ("Create", "while opening"),
            ("MatmulPreferenceCreate", "again without"),
        ):
            self.environment["MOCK_PEER_ABORTS"] = call
            (row,) = self.on_the_mock("first")["timed"]
            self.assertEqual((row["us"], row["fault"], "dense" in row), (500, None, False))
            self.assertIn(note, self.printed)

    def test_a_bad_compiler_loses_only_its_kernels(self) -> None:
        spread = self.templates({"survey/spread.tpl": TINY_SPREAD})
        for faults, status, part, fault in (
            ("wrong:gemm_f16", 1, "kernels", "exact pass"),
            ("refused:gemm_f16", 3, "kernels", "it does not compile"),
            ("aborts:gemm_f16", 3, "operations", "its process crashed"),
        ):
            words = ("--device=sim", "-j2", "--only=first,second", self.with_faults(faults))
            survey = self.survey(spread, *words, status=status)
            self.assertIn(fault, survey[part][0]["fault"])
            second = by_name(survey["kernels"], "operation")["second"]
            self.assertEqual((second["fault"], second["cases_passed"]), (None, 8))

    def test_paths_in_messages_reach_the_terminal_but_not_the_file(self) -> None:
        probes = (TOP / "templates/survey/probes.tpl").read_text()
        broken = probes.replace(
            "p.out[workgroup_id()] = xcd_id();", f'#include "{self.folder}/x.h"'
        )
        words = ("--only=xcd_order,f16_sums", self.templates({"survey/probes.tpl": broken}))
        facts = self.survey("--device=sim", *words, status=3)["facts"]
        self.assertRegex(facts[0]["fault"], r"^clang \S+ cannot compile it$")
        self.assertEqual(facts[1]["found"], "24 bits")
        self.assertIn("jane doe", self.printed)

        self.environment["MOCK_GPU_ERROR"] = f"cannot open '{self.folder}' for GPU-{uuid.uuid4()}"
        (fact,) = self.on_the_mock("pinned_float_atomics", status=3)["facts"]
        self.assertRegex(fact["fault"], r"cannot open \.\.\.$")

    def test_an_interrupted_survey_writes_what_it_has(self) -> None:
        compiler = self.with_faults("stalls:gemm_")
        self.environment["COMPILES"] = str(self.folder / "compiles")
        process = self.start("survey", "--device=sim", "--only=f16_sums,bf16_fused", compiler)
        while process.poll() is None and not (self.folder / "compiles.stalled").exists():
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        self.assertIn("left out", process.communicate()[0])
        survey = self.read()
        self.assertEqual((len(survey["facts"]), survey["left_out"]), (1, ["bf16_fused"]))

    def test_a_survey_that_cannot_begin_writes_nothing(self) -> None:
        self.environment["CKRT_DRIVER"] = os.environ["CKGEN_SIM"]
        for words, status, message in (
            ("", 3, "there is no device to survey"),
            ("--device=sim --arch=sm_90a", 3, "cksim simulates only AMD GPUs"),
            ("--device=sim --compiler=no-such-clang", 3, "no-such-clang"),
            ("--device=sim --only=mxfp5", 2, "'mxfp5', which is no probe or operation for gfx942"),
            ("--seconds=0", 2, "--seconds takes seconds"),
            ("a.ini", 2, "'a.ini' is one word too many"),
        ):
            self.assertIn(message, self.said("survey", *words.split(), status=status))
            self.assertFalse(self.file.exists())

    def test_cksims_fitter_repeats_the_calls_from_the_file(self) -> None:
        """These have scales that are checked, two launches with a workspace, and unequal groups."""
        rows = self.survey("--device=sim", "--only=int4_preshuffled,split_unordered,experts")[
            "timed"
        ]
        said = self.said("--each", self.file, program="BENCH_TIMING")
        times = re.findall(r"([\d.]+) us, modelled +([\d.]+)", said)
        self.assertEqual(len(times), len(rows), said)
        self.assertGreaterEqual(len(rows), 3)
        for surveyed, repeated in times:
            self.assertAlmostEqual(float(repeated) / float(surveyed), 1, delta=0.002, msg=said)

    def test_the_planners_fitter_reads_the_file(self) -> None:
        survey = self.survey("--device=sim", "--only=bf16_fused")
        text = self.file.read_text()
        shutil.copy(TOP / "fitter/work.ini", self.folder)
        self.said("add", ".", self.file, program="CKFIT")
        timings = self.folder / "timings/gfx942.csv"
        added = timings.read_text()
        row = survey["timed"][0]
        self.assertRegex(added, "modelled by cksim,bf16_fused,.*" + f"/{row['splits']}={row['us']}")
        self.assertRegex(self.said("score", ".", program="CKFIT"), r"gfx942 +all +\D+ 1 ")
        for old, new, message in (
            ('"version": 1', '"version": 2', "needs a newer ckgen"),
            ('"cus": 304', '"cus": 228', "are for a device of 304 CUs"),
            ('"own_templates": false', '"own_templates": true', "came from --templates"),
            ("modelled by cksim", "measured on a GPU", "which one fit cannot mix"),
            ('"m": 1024', '"m": -1', r"survey.json:\d+:\d+: error: 'm' must be a count"),
            ('"timed"', '"untimed"', "a survey needs an array for 'timed'"),
            ("bias | gelu", "bias | relu", "has no time of any work"),
        ):
            self.file.write_text(text.replace(old, new))
            self.assertRegex(self.said("add", ".", self.file, status=2, program="CKFIT"), message)
            self.assertEqual(timings.read_text(), added)


if __name__ == "__main__":
    unittest.main()
