#!/usr/bin/python3
"""Sweeps, as a user runs them. usage: test_sweep.py CKGEN MOCK_GPU [TEST...]"""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from browser import browse

CKGEN, MOCK_GPU = (str(Path(word).resolve()) for word in sys.argv[1:3])
FAULTY = str(Path(__file__).resolve().with_name("clang-with-faults"))
CONFIG = """
[library]
name = m
arch = gfx942
[gemm.op]
type = f16
tile = 16x16x32, 16x32x32, 32x16x32, 32x32x32, 512x512x256
shapes = 3 x 40 x 64
fallback = no
"""
Json = dict[str, Any]


def entries(report: Json) -> dict[str, Json]:
    """By tile, or by the operation's name."""
    target = report["targets"][0]
    found = {re.findall(r"\d+x\d+x\d+", entry["name"])[0]: entry for entry in target["kernels"]}
    return found | {entry["name"]: entry for entry in target["operations"]}


def load(path: str) -> Json:
    report: Json = json.loads(Path(path).read_text())
    return report


def timeless(path: str) -> str:
    """Less what differs from run to run; some counters depend on addresses."""
    return re.sub(r'\s*"(seconds|counters)": .*', "", Path(path).read_text())


def wait_until(done: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 120
    while not done():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid: int) -> bool:
    try:
        return ") Z " in Path(f"/proc/{pid}/stat").read_text()
    except OSError:
        return True


class Sweeps(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)
        Path("my m.ini").write_text(CONFIG)
        self.environment = os.environ | {
            "XDG_CACHE_HOME": folder.name,
            "TMPDIR": folder.name,
            "COMPILES": f"{folder.name}/compiles",
            "CKGEN_COMPILER": FAULTY,
            "CKSIM_CUS": "4",
        }

    def command(self, status: int, *words: str) -> str:
        done = subprocess.run(
            words,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            check=False,
        )
        self.assertEqual(done.returncode, status, done.stdout)
        return done.stdout

    def verify(self, status: int, *flags: str) -> str:
        return self.command(status, CKGEN, "verify", "my m.ini", "-j2", *flags)

    def merge(self, status: int, *words: str) -> str:
        return self.command(status, CKGEN, "merge", *words)

    def kernel(self, tile: str) -> str:
        self.command(0, CKGEN, "my m.ini")
        return next(Path("out/kernels/gfx942").glob(f"*_{tile}_*")).stem

    def test_it_goes_on_past_failures(self) -> None:
        self.environment["FAULTS"] = "wrong:_16x16x32_w refused:_16x32x32_w aborts:_32x16x32_w"
        said = self.verify(1, "--json", "r.json", "--junit", "r.xml", "--html", "r.html")
        found = entries(load("r.json"))
        self.assertEqual(found["32x32x32"]["outcome"], "passed")
        self.assertIn("cannot compile", found["16x32x32"]["message"])
        self.assertIn("crashed (Aborted)", found["32x16x32"]["message"])
        wrong = next(case for case in found["16x16x32"]["cases"] if case["outcome"] == "failed")
        for failure, status in (wrong, 1), (found["16x32x32"], 3), (found["32x16x32"], 3):
            self.assertIn(f"repeat with: {failure['command']}\n", said)
            again = self.command(status, "sh", "-c", failure["command"])
            self.assertIn(failure["message"].splitlines()[0], again)

        suite = ElementTree.parse("r.xml").getroot()[0]
        tags = [child.tag for case in suite for child in case]
        self.assertEqual(tags[:3], ["failure", "error", "error"])
        self.assertEqual(suite.get("tests"), "6")
        for key, tag in ("failures", "failure"), ("errors", "error"), ("skipped", "skipped"):
            self.assertEqual(suite.get(key), str(tags.count(tag)))
        self.assertIn('<b>&"</script>\ufffd\ufffd no', "".join(suite.itertext()))
        self.check_page("r.html", failed=tags.count("failure") + tags.count("error"))

    def check_page(self, path: str, failed: int) -> None:
        seen = browse(
            path,
            """
            const count = query => document.querySelectorAll(query).length;
            const shown = () => [count("#rows tr") - 1, count("circle")];
            const set = (id, value, event) => {
              document.getElementById(id).value = value;
              document.getElementById(id).dispatchEvent(new Event(event));
              return shown();
            };
            const all = shown(), text = document.body.innerText, bold = count("b");
            const searched = set("search", "512X512 built", "input");
            set("search", "", "input");
            const passed = set("outcome", "passed", "change");
            document.querySelector("#matrix .failed").click();
            return {all, text, bold, searched, passed, failed: shown()};
            """,
        )
        self.assertEqual(seen["all"][0], 6)
        self.assertEqual(seen["searched"], [1, 0])
        self.assertEqual(seen["passed"], [5 - failed, 3])
        self.assertEqual(seen["failed"], [failed, seen["all"][1] - 3])
        self.assertIn('<b>&"</script>', seen["text"])
        self.assertIn("repeat with: ", seen["text"])
        self.assertEqual(seen["bold"], 0)

    def test_it_stops_a_kernel_or_a_compiler_that_hangs(self) -> None:
        self.environment["FAULTS"] = "spins:_16x16x32_w stalls:_16x32x32_w"
        self.environment["CKSIM_LIMIT"] = str(10**15)
        Path("my m.ini").write_text(CONFIG.replace("32x16x32, ", ""))
        self.verify(1, "--timeout", "8", "--json", "r.json", "-j4")
        found = entries(load("r.json"))
        self.assertIn("hung", found["16x16x32"]["cases"][-1]["message"])
        self.assertIn("--shape", found["16x16x32"]["cases"][-1]["command"])
        self.assertIn("compiling or loading hung", found["16x32x32"]["message"])
        self.assertEqual(found["32x32x32"]["outcome"], "passed")
        wait_until(lambda: has_ended(int(Path("compiles.stalled").read_text())))

    def interrupt(self, *flags: str) -> None:
        """Kills a sweep outright, once it has two results."""
        stalled = Path("compiles.stalled")
        with subprocess.Popen(
            [CKGEN, "verify", "my m.ini", "-j1", *flags],
            env=self.environment | {"FAULTS": "stalls:_32x16x32_w"},
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        ) as sweep:
            wait_until(lambda: stalled.exists() and stalled.read_text() != "")
            sweep.send_signal(signal.SIGKILL)
        wait_until(lambda: has_ended(int(stalled.read_text())))
        stalled.unlink()

    def test_it_resumes(self) -> None:
        self.interrupt("--journal", "journal")
        kept = Path("journal").read_text()
        self.interrupt()
        self.assertIn("2 of 5 results are kept", self.verify(0, "--json", "resumed.json"))
        self.assertNotIn("resuming", self.verify(0, "--json", "whole.json"))
        self.assertEqual(timeless("resumed.json"), timeless("whole.json"))

        Path("journal").write_text(kept[:-9])
        self.assertIn("1 of 5 results are kept", self.verify(0, "--journal", "journal"))
        self.assertFalse(Path("journal").exists())
        Path("journal").write_text(kept)
        self.assertNotIn("resuming", self.verify(0, "--journal", "journal", "--restart"))
        Path("journal").write_text(kept)
        Path("my m.ini").write_text(CONFIG.replace("40", "48"))
        self.assertIn("starts anew", self.verify(0, "--journal", "journal"))
        self.assertIn("which is an input", self.verify(2, "--journal", "my m.ini"))
        self.assertIn("[library]", Path("my m.ini").read_text())

    def test_shards_merge_into_the_whole(self) -> None:
        self.verify(0, "--shard", "1/3", "--json", "1.json")
        self.assertLess(len(Path("compiles").read_text().split()), 4)
        for shard in "23":
            self.verify(0, "--shard", f"{shard}/3", "--json", f"{shard}.json")
        self.assertEqual([len(entries(load(f"{shard}.json"))) for shard in "123"], [2, 2, 1])
        self.verify(0, "--json", "whole.json")
        self.merge(0, "3.json", "1.json", "2.json", "--json", "merged.json")
        self.assertEqual(timeless("merged.json"), timeless("whole.json"))
        self.assertIn("had 0 of 5", self.verify(0, "--shard", "9/9", "--json", "9.json"))

        self.assertIn("shard 2/3 is missing", self.merge(1, "1.json", "3.json", "--json", "no"))
        self.assertFalse(Path("no").exists())
        self.assertIn("both shard 1/3", self.merge(1, "1.json", "1.json", "2.json", "3.json"))
        self.assertIn("one of 9 shards", self.merge(1, "1.json", "2.json", "9.json"))
        third = Path("3.json").read_text()
        for status, old, new, message in (
            (1, '"compiler": "clang', '"compiler": "hipcc', "was compiled by hipcc"),
            (1, '"(kernels|operations)":', r'"\1": [], "old_\1":', "hold 4 results"),
            (1, '"outcome": "passed"', '"outcome": "failed"', "FAIL"),
            (2, '"version": 1', '"version": 2', "needs a newer ckgen"),
            (2, '"passed"', '"fine"', "must be passed, failed or skipped"),
            (2, "]\n}", "", "error"),
        ):
            Path("odd.json").write_text(re.sub(old, new, third))
            self.assertIn(message, self.merge(status, "1.json", "2.json", "odd.json"))
        Path("my m.ini").write_text(CONFIG.replace("40", "48"))
        self.verify(0, "--shard", "3/3", "--json", "3.json")
        self.assertIn("another sweep", self.merge(1, "1.json", "2.json", "3.json"))
        for shard in "0/3", "4/3", "1", "1/", "a/b", "1/3x":
            self.assertIn("--shard takes I/N", self.verify(2, "--shard", shard))

    def test_a_baseline_catches_what_is_worse(self) -> None:
        only = "--kernel", self.kernel("32x32x32")
        self.verify(0, *only, "--json", "old.json")
        self.assertIn("1 compared, 0 worse", self.merge(0, "old.json", "--baseline", "old.json"))
        for key, factor in ("modelled_flops_per_cycle", 1.2), ("loop_instructions", 0.8):
            better = load("old.json")
            entry = entries(better)["32x32x32"]
            entry[key] = type(entry[key])(entry[key] * factor)
            Path("better.json").write_text(json.dumps(better))
            self.assertIn("slower", self.merge(1, "old.json", "--baseline", "better.json"))
            self.merge(0, "old.json", "--baseline", "better.json", "--slack", "40")
            self.merge(0, "better.json", "--baseline", "old.json")
        Path("other.json").write_text(Path("old.json").read_text().replace("gfx942", "gfx950"))
        self.assertIn("has none of these", self.merge(2, "old.json", "--baseline", "other.json"))

        self.environment |= {"FAULTS": "spills:gemm", "XDG_CACHE_HOME": os.getcwd() + "/new"}
        said = self.verify(1, *only, "--baseline", "old.json", "--junit", "r.xml")
        self.assertIn("a new spill", said)
        self.assertEqual(ElementTree.parse("r.xml").getroot().get("failures"), "1")

    def test_the_timing_model_sees_a_slower_kernel(self) -> None:
        flags = "--kernel", self.kernel("32x32x32"), "--shape", "64x64x256", "--time"
        self.assertIn("TFLOP/s at 64x64x256, modelled", self.verify(0, *flags, "--json", "old"))
        self.verify(0, *flags, "--baseline", "old", "--slack", "0")
        self.environment |= {"FAULTS": "dawdles:gemm", "XDG_CACHE_HOME": os.getcwd() + "/new"}
        self.assertRegex(self.verify(1, *flags, "--baseline", "old"), "slower: .* TFLOP/s")

    def test_a_chip_without_a_timing_model_is_named(self) -> None:
        Path("my m.ini").write_text(CONFIG.replace("gfx942", "gfx1201"))
        said = self.verify(0, "--shape", "3x40x64", "--time")
        self.assertIn("--time gives no times for gfx1201", said)

    def test_a_gpu_is_timed(self) -> None:
        self.environment |= {"CKRT_DRIVER": MOCK_GPU, "CKSIM_ARCH": "gfx942"}
        self.environment["CKGEN_SIM"] = str(Path(CKGEN).parent / "runtime/sim/libcksim.so")
        Path("my m.ini").write_text(CONFIG + "[gemm.other]\ntype = bf16\ntile = 32x32x32\n")
        said = self.verify(0, "--time", "--device=gpu", "--shape=3x40x64", "--json", "r.json")
        self.assertIn("on a GPU", said)
        faster = load("r.json")
        for entry in entries(faster).values():
            mock_microseconds = 500
            expected = 2 * 3 * 40 * 64 / mock_microseconds / 1e6
            self.assertAlmostEqual(entry["measured_tflops"] / expected, 1, places=3)
        entries(faster)["op"]["measured_tflops"] *= 1.1
        Path("faster.json").write_text(json.dumps(faster))
        said = self.merge(1, "r.json", "--baseline", "faster.json")
        self.assertIn("(measured)", said)
        self.assertIn("2 compared, 1 worse", said)

    def test_a_missing_tool_is_no_pass(self) -> None:
        self.environment["CKGEN_COMPILER"] = "./clang-missing"
        self.assertIn("nothing was verified", self.verify(3))
        self.assertIn("cannot verify", self.verify(3, "--arch", "gfx942", "--shard", "1/2"))
        for shard in "12":
            self.verify(0, "--shard", f"{shard}/2", "--json", f"{shard}.json")
        self.assertIn("nothing was verified", self.merge(3, "1.json", "2.json"))


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[3:]])
