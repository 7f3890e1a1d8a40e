#!/usr/bin/env python3
"""What a vendored folder is like in a repository: test_vendoring.py CKGEN"""

import hashlib
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CKGEN = str(Path(sys.argv.pop(1)).resolve())
SMALL = "tile = 32x32x64\ngrid = tiled\nfallback = no\n"
# Some of these share kernels, and some share helpers.
SECTIONS = (
    ("gemm", f"type = f16\n{SMALL}"),
    ("gemm", f"type = f16\npreshuffle = yes\n{SMALL}"),
    ("gemm", f"type = bf16\npreshuffle = yes\nepilogue = bias | relu\n{SMALL}"),
    ("gemm", "type = f16\ntile = 64x64x64, 32x32x64\ngrid = tiled\n"),
    ("gemm", "type = f16\nshapes = 1..16 x 256 x 256\nmax_kernels = 3\n"),
    ("gemm", f"type = i8\nc_type = bf16\na_scale = channel\nb_scale = channel\n{SMALL}"),
    ("moe", f"type = bf16\nexperts = 4\ntop_k = 2\nhidden = 64\nintermediate = 64\n{SMALL}"),
)
PAIR = {"first": SECTIONS[0], "second": SECTIONS[1]}
LISTS = ("lib.c", "lib_code.c", ".lib.ckgen")


def run(command: str) -> str:
    done = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{command}: {done.stdout}{done.stderr}"
    return done.stdout + done.stderr


def generate(sections: dict, words: str = "generate --vendor", archs: str = "gfx942") -> None:
    text = "".join(f"[{kind}.{name}]\n{keys}" for name, (kind, keys) in sections.items())
    Path("c.ini").write_text(f"[library]\nname = lib\narch = {archs}\n{text}")
    run(f'"$CKGEN" {words} c.ini')


def read(folder: str = "out") -> dict[str, bytes]:
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in paths}


def literals(text: bytes) -> bytes:
    def unescape(match: re.Match) -> bytes:
        return bytes([int(match[1], 8)]) if match[1] else match[2].replace(b"n", b"\n")

    lines = re.findall(rb'^ *"(.*)"[,;]?$', text, flags=re.M)
    return b"".join(re.sub(rb"\\(?:([0-7]{1,3})|(.))", unescape, line) for line in lines)


def kernels(files: dict[str, bytes], section: str) -> list[dict]:
    return [
        kernel
        for path, text in files.items()
        if re.fullmatch(rf"lib_parts/operations/{section}\w*/manifest.json", path)
        for target in json.loads(text)["targets"]
        for kernel in target["kernels"] + target.get("helpers", [])
    ]


def owned_by(files: dict[str, bytes], *sections: str) -> set[str]:
    names = {kernel["name"] for section in sections for kernel in kernels(files, section)}
    folders = tuple(f"lib_parts/operations/{section}" for section in sections)
    return {path for path in files if Path(path).stem in names or path.startswith(folders)}


class Vendoring(unittest.TestCase):
    @classmethod
    def setUpClass(cls) -> None:
        top = tempfile.TemporaryDirectory()
        cls.addClassCleanup(top.cleanup)
        cls.top = top.name
        os.environ |= {"CKGEN": CKGEN, "XDG_CACHE_HOME": f"{top.name}/cache"}

    def setUp(self) -> None:
        os.chdir(tempfile.mkdtemp(dir=self.top))

    def test_each_source_and_code_object_is_there_once(self) -> None:
        for command, count in (("generate", 3), ("build", 6)):
            generate(PAIR, f"{command} -o bare")
            generate(PAIR, f"{command} --vendor")
            files = read()
            held = {path: literals(text) + text for path, text in files.items()}
            bare = {hashlib.sha256(t).hexdigest(): t for p, t in read("bare").items() if "/" in p}
            self.assertEqual(len(bare), count)
            for kernel in kernels(files, ""):
                for entry in (kernel[key] for key in ("source", "object") if key in kernel):
                    wanted = bare.pop(entry["sha256"])
                    holders = [path for path, text in held.items() if wanted in text]
                    self.assertEqual(holders, [entry.get("path") or entry["literal_in"]])
                    self.assertEqual("path" in entry, files[holders[0]] == wanted)
            self.assertEqual(bare, {})

    def check_change(self, old: dict, new: dict, name: str, others: list[str]) -> None:
        changed = {path for path in old | new if old.get(path) != new.get(path)}
        own = owned_by(old, name) | owned_by(new, name)
        self.assertEqual(changed & owned_by(new, *others), set())
        self.assertLessEqual(changed - own, {*LISTS, "lib.h", ".gitattributes"})
        if any(path.endswith(".inc") for path in changed):
            self.assertIn("lib.c", changed)
        words = [name.encode(), *(k["name"].encode() for f in (old, new) for k in kernels(f, name))]
        for path in changed.intersection(LISTS):
            before, after = (
                [line for line in files[path].splitlines() if not any(w in line for w in words)]
                for files in (old, new)
            )
            self.assertEqual(before, after, path)

    def test_a_change_to_one_operation_leaves_the_others_alone(self) -> None:
        draw = random.Random(1)
        sections = {"opa": SECTIONS[3], "opb": SECTIONS[6], "opc": SECTIONS[1]}
        archs = "gfx942, sm_90a"
        generate(sections, archs=archs)
        for step in range(16):
            old = read()
            items = list(sections.items())
            place = draw.randrange(len(items))
            name = items[place][0] if step % 3 else f"op{step:02}"
            items[place : place + (step % 3 > 0)] = [(name, draw.choice(SECTIONS))] * (step % 3 < 2)
            sections = dict(items)
            generate(sections, archs=archs)
            with self.subTest(step=step):
                self.check_change(old, read(), name, [n for n in sections if n != name])
        run("cc -std=c11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only out/lib.c")

    def test_so_does_one_after_build(self) -> None:
        generate({"second": PAIR["second"]}, "build --vendor")
        old = read()
        generate(PAIR, "build --vendor")
        self.check_change(old, read(), "first", ["second"])

    def test_new_code_for_the_same_sources_changes_the_file_that_builds_watch(self) -> None:
        Path("clang").write_text('#!/bin/sh\nexec clang-22 "$@" -O1\n')
        Path("clang").chmod(0o755)
        for flags in ("--vendor", ""):
            generate({"first": PAIR["first"]}, f"build {flags}")
            old = read()
            run(f'XDG_CACHE_HOME=$PWD/cache "$CKGEN" build {flags} c.ini --compiler ./clang')
            self.assertNotEqual(old["lib.c"], read()["lib.c"])

    def test_compilers_find_and_list_the_parts_from_anywhere(self) -> None:
        generate(PAIR, "build --vendor -o 'a b/out'")
        parts = [path for path in read("a b/out") if path.endswith(".inc")]
        Path("a b/out/deep").mkdir()
        for folder, source, compiler in (
            (".", "a b/out/lib.c", 'gcc -std=c11 -Wpedantic -flto -ffile-prefix-map="a b"=/none'),
            ("a b/out/deep", "../lib.c", "clang-22 -std=c11 -Wpedantic"),
            ("/", f"{Path.cwd()}/a b/out/lib.c", "clang-22 -x c++ -w"),
        ):
            flags = f"-Wall -Wextra -Werror -MD -c -o {Path.cwd()}/lib.o"
            run(f"cd '{folder}' && {compiler} {flags} '{source}'")
            self.assertEqual([path for path in parts if path not in Path("lib.d").read_text()], [])

    def test_git_keeps_the_bytes_and_knows_what_is_generated(self) -> None:
        generate(PAIR, "build --vendor")
        ours = read()
        Path("out/kernels/mine.hip").write_text("mine\n")
        git = "git -c core.autocrlf=true"
        run(f"git init -q && {git} add out && {git} checkout-index -a --prefix=clone/")
        self.assertEqual(read("clone/out"), ours | {"kernels/mine.hip": b"mine\r\n"})
        said = run("cd out && git ls-files | git check-attr --stdin --all")
        marked = {
            attribute: set(re.findall(f"(.*): {attribute}: set", said))
            for attribute in ("linguist-generated", "binary")
        }
        self.assertEqual(marked["linguist-generated"], set(ours) - {"README.md", ".gitattributes"})
        self.assertEqual(marked["binary"], {p for p in ours if b"\177ELF" in literals(ours[p])})

    def test_a_user_s_attributes_stay_and_ours_go(self) -> None:
        path = Path("out/.gitattributes")
        generate(PAIR)
        taken_over = path.read_text().split("\n", 1)[1]
        generate(PAIR, "generate")
        self.assertFalse(path.exists() or Path("out/lib_parts").exists())
        for text in ("* -text\n", taken_over):
            path.unlink(missing_ok=True)
            generate(PAIR)
            path.write_text(text)
            for words in ("--vendor --check", "--vendor", "--vendor --check", ""):
                generate(PAIR, f"generate {words}")
                self.assertEqual(path.read_text(), text)

    def test_a_folder_in_the_first_release_s_layout_keeps_nothing_stale(self) -> None:
        for command in ("generate", "build"):
            shutil.rmtree("out", ignore_errors=True)
            generate(PAIR, "build")
            ledger = Path("out/.lib.ckgen")
            ledger.write_text(ledger.read_text().removesuffix("/hashes\n"))
            generate(PAIR, f"{command} --vendor")
            upgraded = read()
            shutil.rmtree("out")
            generate(PAIR, f"{command} --vendor")
            self.assertEqual(upgraded, read())


if __name__ == "__main__":
    unittest.main()
