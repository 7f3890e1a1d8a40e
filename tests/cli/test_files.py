#!/usr/bin/env python3
"""The rule for outputs, on every flag that names one file: test_files.py CKGEN"""

import os
import struct
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

RELEASED = Path(__file__).resolve().parents[1] / "formats/v1"
CKGEN = str(Path(sys.argv.pop(1)).resolve())
CONFIG = """[library]
name = t
arch = gfx942
[gemm.x]
type = f16
epilogue = save | relu
tile = 32x32x64
grid = tiled
fallback = no
"""
CK_JSON = """{"tile_m": 64, "tile_n": 64, "tile_k": 64, "warp_m": 2, "warp_n": 2, "warp_k": 1,
"warp_tile_m": 16, "warp_tile_n": 16, "warp_tile_k": 16}"""
SMALL = "t.ini --device sim --shape 8x8x8"
RUN = "run t.ini --device sim a=a.npy b=b.npy"

# A command that a path completes, the kind of file that it writes, and words that such a file has.
WRITERS = (
    ("t.ini --depfile ", "depfile", b"out/t.h out/t.c"),
    ("build t.ini --depfile ", "depfile", b"out/t.h out/t.c"),
    (f"verify {SMALL} --json ", "verify.json", b"ckgen-verify"),
    (f"verify {SMALL} --junit ", "junit.xml", b"<testsuites"),
    (f"verify {SMALL} --html ", "verify.html", b"<title>"),
    (f"verify {SMALL} --journal ", "journal", b"ckgen-journal"),
    ("merge shard.json --json ", "verify.json", b"ckgen-verify"),
    ("merge shard.json --junit ", "junit.xml", b"<testsuites"),
    ("merge shard.json --html ", "verify.html", b"<title>"),
    ("explain t.ini --html ", "plans.html", b"<title>"),
    (f"bench {SMALL} --json ", "bench.json", b"ckgen-bench"),
    ("inspect t.hsaco --json ", "inspect.json", b"ckgen-inspect"),
    (f"tune {SMALL} --rounds 0 -o ", "tuning.json", b"ckgen-tuning"),
    ("survey --device sim --only launch -o ", "survey.json", b"ckgen-survey"),
    (f"{RUN} -o ", "array", b"\x93NUMPY"),
    (f"{RUN} -o /dev/null save=", "array", b"\x93NUMPY"),
    ("import ck.json -o ", "import", b"[gemm.gemm]"),
)

# Each is close to one of the kinds.
FOREIGN = (
    b"\n",
    b"\0" * 100,
    b"int main(void) { return 0; }\n",
    b'{"name": "app", "scripts": {"test": "ckgen-verify"}}\n',
    b"<!DOCTYPE html>\n<html><head><title>t: verify</title></head></html>\n",
    b'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites name="t" tests="1" failures="0" '
    b'errors="0" skipped="0" time="0.1">\n  <testsuite name="t.unit">\n',
    b"main.o: \\\n  main.c \\\n  out/t.h\n\nout/t.h:\n",
    b"stamp out/t.h out/t.c: \\\n  t.ini\n\tckgen t.ini\n\nt.ini:\n",
    CONFIG.encode(),
)


def array() -> bytes:
    header = b"{'descr': '<f4', 'fortran_order': False, 'shape': (8, 8), }\n"
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + bytes(256)


def attempt(words: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        f'"$CKGEN" {words}', shell=True, capture_output=True, errors="replace", check=False
    )


class Files(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        os.chdir(folder.name)
        os.environ |= {"CKGEN": CKGEN, "XDG_CACHE_HOME": f"{folder.name}/cache"}
        Path("t.ini").write_text(CONFIG)
        Path("ck.json").write_text(CK_JSON)
        Path("a.npy").write_bytes(array())
        Path("b.npy").write_bytes(array())
        Path("shard.json").write_bytes((RELEASED / "verify.json").read_bytes())
        attempt("build t.ini").check_returncode()
        Path("t.hsaco").write_bytes(next(Path("out").rglob("*.hsaco")).read_bytes())

    def setUp(self) -> None:
        for name in ("file", "link", "hard"):
            Path(name).unlink(missing_ok=True)

    def ckgen(self, words: str, status: int = 0) -> str:
        done = attempt(words)
        self.assertEqual(done.returncode, status, f"{words}: {done.stderr}")
        self.assertTrue(status == 0 or not done.stdout, f"{words} began its work")
        return done.stderr

    def samples(self) -> dict[str, bytes]:
        kinds = {kind for _, kind, _ in WRITERS} - {"array", "import"}
        imported = attempt("import ck.json").stdout.encode()
        released = {kind: (RELEASED / kind).read_bytes() for kind in kinds}
        return released | {"array": array(), "import": imported}

    def test_only_its_own_kind_is_replaced(self) -> None:
        samples = self.samples()
        Path("link").symlink_to("file")
        for command, kind, _ in WRITERS:
            others = [data for other, data in samples.items() if other != kind]
            for i, data in enumerate([*others, *FOREIGN]):
                Path("file").write_bytes(data)
                name = "link" if i % 2 else "file"
                self.assertIn(f"would replace {name}, which is not", self.ckgen(command + name, 2))
                self.assertEqual(Path("file").read_bytes(), data)

    def test_an_empty_file_its_own_and_the_first_release_s_are(self) -> None:
        samples = self.samples()
        Path("link").symlink_to("file")
        for command, kind, mark in WRITERS:
            for before in (b"", None, samples[kind]):
                if before is not None:
                    Path("file").write_bytes(before)
                self.ckgen(command + "link")
                self.assertTrue(Path("link").is_symlink(), command)
                self.assertTrue(kind == "journal" or mark in Path("file").read_bytes(), command)

    def test_standard_output_is_added_to(self) -> None:
        for command, _, mark in WRITERS:
            Path("file").write_text("earlier\n")
            self.ckgen(f"{command}/dev/stdout >>file")
            self.assertTrue(Path("file").read_bytes().startswith(b"earlier\n"), command)
            self.assertEqual(Path("file").read_bytes().count(mark), 1, command)
        self.ckgen(f"{RUN} -o /dev/fd/1 >file")
        self.assertEqual(Path("file").stat().st_size % 64, 0, "words spoil the array")

    def test_no_input_is_replaced(self) -> None:
        for command, name in (
            (f"{RUN} -o ", "a.npy"),
            (f"{RUN} -o /dev/null save=", "b.npy"),
            ("merge shard.json --json ", "shard.json"),
            (f"verify {SMALL} --baseline shard.json --json ", "shard.json"),
        ):
            self.setUp()
            Path("link").symlink_to(name)
            os.link(name, "hard")
            for path in (name, f"out/../{name}", "link", "hard"):
                self.assertIn(f"{name}, which is an input", self.ckgen(command + path, 2))

    def test_no_two_outputs_share_a_place(self) -> None:
        Path("link").symlink_to("file")
        for command in (
            f"{RUN} -o {{}} save={{}}",
            f"verify {SMALL} --json {{}} --journal {{}}",
            "merge shard.json --junit {} --html {}",
        ):
            for paths in (("file", "./file"), ("link", "file"), ("/dev/stdout", "/dev/fd/1")):
                self.assertIn("be written to", self.ckgen(command.format(*paths), 2))
                self.assertFalse(Path("file").exists())
            self.ckgen(command.format("/dev/null", "/dev/null"))

    def test_a_place_that_cannot_be_written_is_refused_first(self) -> None:
        Path("link").symlink_to("link")
        for command, _, _ in WRITERS:
            for path in ("out", "t.ini/file", "file/", "link"):
                self.assertIn(f"cannot write {path}:", self.ckgen(command + path, 2))


if __name__ == "__main__":
    unittest.main()
