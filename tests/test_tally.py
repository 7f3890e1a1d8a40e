#!/usr/bin/env python3
"""tally.py, on what cmocka and unittest really print. TALLY_SAMPLE names the C sample."""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

SAMPLE = os.environ["TALLY_SAMPLE"]
PYTHON_SAMPLE = """
import unittest
class Sample(unittest.TestCase):
    def test_passes(self): pass
    def test_described(self):
        "A description."
        self.skipTest("it's absent")
    @unittest.skip("no compiler")
    def test_marked(self): pass
unittest.main()
"""


class Counting(unittest.TestCase):
    def tally(self, *command: str) -> tuple[int, list[str]]:
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        result = {0: "OK", 77: "SKIP"}.get(done.returncode, "FAIL")
        entry = {"name": "a:b / p", "result": result, "stdout": done.stdout, "stderr": done.stderr}
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "log").write_text(json.dumps(entry) + "\n")
            program = [sys.executable, str(Path(__file__).with_name("tally.py")), "log", "absent"]
            done = subprocess.run(program, capture_output=True, text=True, cwd=folder, check=False)
        return done.returncode, done.stdout.splitlines()

    def test_cmocka(self) -> None:
        skip = "skipped p needs_a_device: there is none"
        self.assertEqual(self.tally(SAMPLE), (0, [skip, "2 passed, 0 failed, 1 skipped"]))
        self.assertEqual(self.tally(SAMPLE, "x"), (1, [skip, "1 passed, 1 failed, 1 skipped"]))

    def test_unittest(self) -> None:
        last = "1 passed, 0 failed, 2 skipped"
        skips = ["skipped p test_described: it's absent", "skipped p test_marked: no compiler"]
        self.assertEqual(self.tally(sys.executable, "-c", PYTHON_SAMPLE, "-v"), (0, [*skips, last]))
        self.assertEqual(self.tally(sys.executable, "-c", PYTHON_SAMPLE)[1][-1], last)

    def test_other_programs(self) -> None:
        self.assertEqual(self.tally("true"), (0, ["1 passed, 0 failed, 0 skipped"]))
        self.assertEqual(self.tally("false"), (1, ["0 passed, 1 failed, 0 skipped"]))
        self.assertEqual(
            self.tally("sh", "-c", "echo no Slurm; exit 77"),
            (1, ["skipped p: no Slurm", "0 passed, 0 failed, 1 skipped"]),
        )

    def test_a_crash_after_the_cases_is_a_failure(self) -> None:
        status, lines = self.tally("sh", "-c", '"$0"; kill -9 $$', SAMPLE)
        self.assertEqual((status, lines[-1]), (1, "2 passed, 1 failed, 1 skipped"))


if __name__ == "__main__":
    unittest.main()
