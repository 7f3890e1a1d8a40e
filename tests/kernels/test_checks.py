"""`verify` on a kernel with a fault, and `bench` on a mock GPU whose every time is known."""

import json
import os
import re
import shlex
import shutil
import unittest
from pathlib import Path

from fixture import Fixture

TEMPLATES = Path(__file__).resolve().parents[2] / "templates"
BUILD = Path(__file__).resolve().parents[2] / "build"
MOCK_GPU = os.environ.get("MOCK_GPU", str(BUILD / "tests/device/libmock_gpu.so"))
SIMULATOR = os.environ.get("CKGEN_SIM", str(BUILD / "runtime/sim/libcksim.so"))
ONE_WAVE = "type = f16; tile = 16x16x64; mma = 16x16x16; grid = tiled; fallback = no; vector_c = 1"


class Checks(Fixture):
    def test_verify_catches_one_dropped_product(self) -> None:
        clang = shutil.which("clang-22") or shutil.which("clang")
        plant = Path(__file__).resolve().parent / "drop_one_product.hip"
        compiler = self.folder / "clang-planter"
        compiler.write_text(f'#!/bin/sh\nexec {clang} -include {shlex.quote(str(plant))} "$@"\n')
        compiler.chmod(0o755)
        self.configure(ONE_WAVE)
        self.verify("1x1x8192")
        said = self.ckgen(
            "verify", "--shape=1x1x8192", "--device=sim", f"--compiler={compiler}", status=1
        )
        found = re.search(r"exact pass: c\[0, 0\] is (\S+); expected (\S+) \(1 of 1 ", said)
        assert found, said
        self.assertIn(abs(int(found[1]) - int(found[2])), (1, 2, 3, 4, 6, 9))
        command = shlex.split(said.split("repeat with: ")[1].splitlines()[0])
        self.assertIn(found[0], self.ckgen("verify", *command[3:], status=1))

    def test_verify_catches_pointers_that_are_taken_for_a_stride(self) -> None:
        """Matrices that lay evenly apart would hide this fault."""
        right = "pointer_at(p.${array.field}, tile.batch)"
        first, second = (f"pointer_at(p.${{array.field}}, {batch})" for batch in (0, "p.batch > 1"))
        grid = (TEMPLATES / "scheduler/grid.tpl").read_text()
        self.assertIn(right, grid)
        planted = self.folder / "planted/scheduler/grid.tpl"
        planted.parent.mkdir(parents=True)
        planted.write_text(grid.replace(right, f"{first} + ({second} - {first}) * tile.batch"))
        self.configure(f"{ONE_WAVE}; batch_pointers = yes")
        self.verify("9x16x64", "batch=5")
        words = ("--plain", "--device=sim", "--shape=9x16x64", "--templates=planted")
        self.ckgen("verify", *words, "--with=batch=2")
        self.ckgen("verify", *words, "--with=batch=5", status=1)

    def test_pointers_to_six_bits_are_aligned_to_a_power_of_two(self) -> None:
        types = "a_type = bf16; b_type = e2m3"
        self.configure(f"{types}; grouped = yes; batch_pointers = yes; tile = 32x32x64")
        self.verify("9x2x1 16x2x163")

    def test_verify_refuses_words_that_do_not_fit(self) -> None:
        self.configure(ONE_WAVE)
        for words, message in (
            ("a.ld=3", "longer than its ld"),
            ("batch=2 c.stride=8", "overlap"),
            ("batch=2 c.stride=0", "stride"),
            ("rows=1,2", "cannot use 'rows=1,2'"),
            ("b.alias", "cannot be C itself"),
            ("a.ld=1000000000", "lda (1000000000) is over"),
        ):
            self.assertIn(message, self.ckgen("verify", "--shape=8x8x8", "--with", words, status=2))

    def bench(self, *words: str, dense: str = "CKGEN_CUBLASLT") -> str:
        mocked = ("CKRT_DRIVER", dense, "CKGEN_CUSPARSELT")
        self.environment |= dict.fromkeys(mocked, MOCK_GPU) | {"CKGEN_SIM": SIMULATOR}
        return self.ckgen("bench", "--json=bench.json", *words)

    def test_bench_gives_hipblaslt_the_devices_own_fp8(self) -> None:
        self.configure("type = fp8; tile = 16x16x64; grid = tiled; fallback = no")
        said = self.bench("--shape=4x16x64", "--with=batch=2", dense="CKGEN_HIPBLASLT")
        self.assertIn("e4m3fnuz x e4m3fnuz -> bf16", said)
        self.assertIn("1.500 of hipBLASLt 1.2.1", said)

    def test_bench_gives_its_peer_the_scales_that_it_takes(self) -> None:
        for dense, keys, given in (
            ("CKGEN_HIPBLASLT", "scale = tensor", ", with tensor scales"),
            ("CKGEN_HIPBLASLT", "a_scale = tensor; b_scale = channel", ", with channel scales"),
            ("CKGEN_HIPBLASLT", "scale = block", ""),
            ("CKGEN_CUBLASLT", "scale = block", ", with block scales"),
        ):
            self.setUp()
            self.configure(f"type = fp8; {keys}; tile = 16x64x128; grid = tiled; fallback = no")
            said = self.bench("--shape=4x144x640", dense=dense)
            self.assertIn(f"-> bf16{given}\n", said)
            self.assertNotIn("has no time", said)

    def test_bench_takes_the_hipblaslt_beside_the_driver(self) -> None:
        self.configure(ONE_WAVE)
        own, other = (self.folder / "rocm" / f"core-7.{minor}" / "lib" for minor in (9, 14))
        own.mkdir(parents=True)
        other.mkdir(parents=True)
        driver = shutil.copy(MOCK_GPU, own / "libamdhip64.so.7")
        foreign = shutil.copy(MOCK_GPU, other / "libhipblaslt.so.1")
        self.environment |= {
            "CKRT_DRIVER": str(driver),
            "CKGEN_SIM": SIMULATOR,
            "ROCM_PATH": str(self.folder / "rocm"),
        }
        self.assertIn("CKGEN_HIPBLASLT can name", self.ckgen("bench", "--shape=4x16x64"))
        (own / "libhipblaslt.so.1").symlink_to(driver)
        self.assertIn("1.500 of hipBLASLt 1.2.1", self.ckgen("bench", "--shape=4x16x64"))
        self.environment["CKGEN_HIPBLASLT"] = str(foreign)
        self.assertIn("it belongs to the HIP runtime", self.ckgen("bench", "--shape=4x16x64"))

    def test_bench_times_each_split_count_beside_both_peers(self) -> None:
        self.configure(
            "type = f16; sparse = b; tile = 16x64x128; grid = splitk; reduction = separate; "
            "fallback = no; epilogue = bias"
        )
        said = self.bench("--shape=4x16x384", "--each")
        (race,) = json.loads((self.folder / "bench.json").read_text())["shapes"]
        times = {kernel["splits"]: round(kernel["us"]) for kernel in race["kernels"]}
        self.assertEqual(times, {1: 1000, 2: 1500, 3: 1500}, said)
        self.assertEqual([kernel["picked"] for kernel in race["kernels"]].count(True), 1)
        self.assertEqual((race["dense"]["choice"], round(race["dense"]["us"])), (2, 1500))
        self.assertEqual(round(race["sparse"]["us"]), 750)
        self.assertRegex(said, r"of cuSPARSELt 0\.8\.1 .* 0\.750 with our fastest")

    def test_bench_counts_a_spacer_on_both_sides_unless_asked(self) -> None:
        self.configure(ONE_WAVE)
        self.assertRegex(self.bench("--shape=4x16x64"), r"4x16x64 +1000\.00 .* 1500\.00 ")
        said = self.bench("--shape=4x16x64", "--back-to-back")
        self.assertRegex(said, r"4x16x64 +500\.00 .* 1000\.00 ")

    def test_bench_draws_m_afresh_or_from_a_seed(self) -> None:
        self.configure(f"{ONE_WAVE}; shapes = 2..2000 step 2 x 16 x 64, 7x16x128")

        def drawn(*words: str) -> tuple[int, list[int]]:
            self.said = self.bench("--draws=6", *words)
            report = json.loads((self.folder / "bench.json").read_text())
            return report["seed"], [shape["m"] for shape in report["shapes"]]

        seed, sizes = drawn()
        self.assertIn(f"--seed {seed}.", self.said)
        self.assertEqual(sizes.pop(), 7)
        self.assertEqual(len(sizes), 6)
        for part, m in enumerate(sizes):
            self.assertEqual(m % 2, 0)
            self.assertLess(2 * 1001 ** (part / 6) - 2, m)
            self.assertLess(m, 2 * 1001 ** ((part + 1) / 6))
        self.assertEqual(drawn(f"--seed={seed}")[1][:-1], sizes)
        self.assertNotEqual(drawn("--seed=1")[1], drawn("--seed=2")[1])
        self.assertRegex(self.said, r"M up to 128 +1\.500 of .* at \d+x16x")

    def test_tune_covers_a_range(self) -> None:
        self.configure(
            "type = f16; tile = 16x16x64, 48x16x64; grid = tiled; fallback = no; "
            "shapes = 20..300 x 16 x 64"
        )
        self.ckgen("tune", "--device=sim", "--rounds=0")
        text = (self.folder / "t.tuning.json").read_text()
        rows = json.loads(text)["rows"]
        for m in range(20, 301):
            holds = [
                row for row in rows if min(row["first_m"], row["m"] * 31 / 32) <= m <= row["m"]
            ]
            self.assertTrue(holds, m)
        said = self.ckgen("tune", "--device=sim", "--rounds=0")
        self.assertEqual(said.count("as the file has it"), len(rows))
        self.assertEqual((self.folder / "t.tuning.json").read_text(), text)

    def test_bench_gives_a_wrong_peer_no_time(self) -> None:
        self.configure(ONE_WAVE)
        self.assertIn("1.500 of cuBLASLt 13.1.2", self.bench("--shape=4x16x64", "--with=batch=3"))
        self.environment["MOCK_WRONG_PEER"] = "1"
        said = self.bench("--shape=4x16x64")
        self.assertIn("the dense peer has no time: c[0, 0]", said)
        self.assertNotIn("geometric mean", said)

    def test_tune_keeps_the_fastest_and_resumes(self) -> None:
        """The mock's every launch takes as long, so a split that needs a second kernel loses."""
        self.configure(
            "type = f16; tile = 16x16x64; grid = splitk; reduction = separate; "
            "fallback = no; shapes = 4x16x4096"
        )
        self.assertRegex(self.bench(), r"1500\.00 ")
        self.assertRegex(
            self.ckgen("tune", "--rounds=0"), r"4x16x4096 +1500\.00 +1000\.00 +1\.500 +1 "
        )
        self.assertIn("as the file has it", self.ckgen("tune"))
        config = self.folder / "t.ini"
        config.write_text(config.read_text().replace("[gemm", "tuning = t.tuning.json\n[gemm"))
        self.assertRegex(self.bench(), r"4x16x4096 +1000\.00 ")
        self.ckgen("generate", "--depfile=t.d")
        self.assertIn("t.tuning.json", (self.folder / "t.d").read_text())

    def test_tune_outlives_a_bad_candidate_and_keeps_rows_saved_meanwhile(self) -> None:
        self.configure(ONE_WAVE.replace("16x16x64", "16x16x64, 16x32x64"))
        words = ["--device=sim", "--rounds=0"]
        self.ckgen("tune", *words, "--shape=8x8x64", "-o", "other.json")
        clang = shutil.which("clang-22") or shutil.which("clang")
        compiler = self.folder / "clang-beside-another-run"
        compiler.write_text(
            f"#!/bin/sh\ncp {self.folder}/other.json {self.folder}/both.json\n"
            f'case "$*" in *_16x32x64_*) exit 1 ;; esac\nexec {clang} "$@"\n'
        )
        compiler.chmod(0o755)
        words += [f"--compiler={compiler}", "--shape=16x16x64", "-o", "both.json"]
        said = self.ckgen("tune", *words, status=1)
        self.assertRegex(said, r"cannot compile \S*_16x32x64_")
        rows = json.loads((self.folder / "both.json").read_text())["rows"]
        self.assertEqual([row["m"] for row in rows], [8, 16])
        self.assertEqual(rows[1]["keys"]["tile"], "16x16x64")

    def test_tuned_splits_verify_and_run(self) -> None:
        self.configure(
            "type = f16; c_type = f32; tile = 16x16x64; grid = splitk; reduction = separate; "
            "fallback = no"
        )
        self.assertIn(
            "Modelled",
            self.ckgen("tune", "--device=sim", "--rounds=0", "--shape=4x16x512", "-o", "T.json"),
        )
        tuning = json.loads((self.folder / "T.json").read_text())
        tuning["rows"][0]["splits"] = 11
        (self.folder / "T.json").write_text(json.dumps(tuning))
        config = self.folder / "t.ini"
        config.write_text(config.read_text().replace("[gemm", "tuning = T.json\n[gemm"))
        self.assertRegex(self.ckgen("explain", "--shape=3x16x512"), "11 workgroups.*tuning file")
        self.verify("3x16x512 5x16x512")
        a, b = self.small(4, 512), self.small(512, 16)
        self.same(self.product(a=a, b=b), a @ b)


if __name__ == "__main__":
    unittest.main()
