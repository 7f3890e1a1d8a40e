#!/usr/bin/env python3
"""The model's constants are what the fitter makes of the timings, and it measures its own."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

FITTER = Path(__file__).resolve().parents[2] / "fitter"


class Fitter(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        (self.folder / "timings").mkdir()
        shutil.copy(FITTER / "work.ini", self.folder)
        self.file = self.folder / "timings" / "gfx950.csv"
        self.timings = (FITTER / "timings" / "gfx950.csv").read_text()

    def ckfit(self, *words: str | Path, status: int = 0) -> str:
        done = subprocess.run(
            [os.environ["CKFIT"], *words],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            env=os.environ | {"CKGEN_CACHE": str(self.folder / "cache")},
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def test_the_constants_are_what_the_timings_give(self) -> None:
        self.assertEqual(self.ckfit("check", FITTER).count("and a new fit"), 3)

    def test_other_timings_ask_for_another_fit(self) -> None:
        self.file.write_text(re.sub(r"=([\d.]+)", lambda us: f"={2 * float(us[1])}", self.timings))
        said = self.ckfit("check", self.folder, status=1)
        self.assertIn("the constants of gfx950 are not what the timings give", said)

    def test_a_bad_file_is_refused_with_its_place(self) -> None:
        for old, new, message in (
            ("version 1", "version 2", "gfx950.csv must begin with"),
            ("cksim,bf16,", "cksim,bf17,", "gfx950.csv:3: work.ini has no such work"),
            (",intrawave,", ",sideways,", "a row needs a value for each kernel key"),
            ("/1=", "/1=-", "each time must read MxNxK/SPLITS=MICROSECONDS"),
        ):
            with self.subTest(new):
                self.file.write_text(self.timings.replace(old, new, 1))
                self.assertIn(message, self.ckfit("score", self.folder, status=2))

    @unittest.skipUnless("CKGEN_SIM" in os.environ, "cksim is not built")
    def test_what_is_measured_can_be_scored(self) -> None:
        (self.folder / "work.ini").write_text(
            "[library]\nname = w\narch = gfx950\n[gemm.a]\ntype = bf16\nshapes = 1..64 x 64 x 256\n"
            "tile = 32x32x64\ngrid = tiled\nfallback = no\n"
        )
        self.assertIn("no work 'b'", self.ckfit("measure", self.folder, "gfx950", "b", status=2))
        self.ckfit("measure", self.folder, "gfx950")
        self.assertRegex(self.file.read_text(), r"modelled by cksim,a,32x32x64,.*x64x256/1=\d")
        self.assertRegex(self.ckfit("score", self.folder), r"gfx950 +all +(fitted|held out) +1 ")


if __name__ == "__main__":
    unittest.main()
