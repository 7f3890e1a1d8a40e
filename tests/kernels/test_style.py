#!/usr/bin/env python3
"""Templates keep to their rules, and kernels of random configs read as if written by hand."""

import os
import re
import shutil
import subprocess
import unittest
from collections.abc import Iterator
from pathlib import Path

from compilers import find_nvcc
from draws import AMD, FEATURES, Drawer
from fixture import Fixture

TEMPLATES = Path(__file__).resolve().parents[2] / "templates"
# These spell features that only one instruction set has.
OWN_FEATURES = ("mma/mfma", "mma/wmma", "mma/mma_sync", "mma/ptx", "mma/wgmma", "mma/wgmma_widen")
OWN_FEATURES += ("load/tma", "store/tma")
VENDOR = re.compile(
    r'dialect *[!=]=|"(hip|cuda)"|\basm\b|\b__(?!builtin_expect)[a-zA-Z]\w+|(Dim|Idx)\b'
)
IDLE_ARITHMETIC = re.compile(r"(?<![\w.])0 [+*] | \+ 0(?![\w.])| [*/%] 1(?![\w.])(?! [<>-])")
LOOP = re.compile(r"for \(\w+ (\w+) = 0; \1 < ([\w */+()-]+); (?:\+\+\1|\1 \+= (\w+))\)")
CLANG = next(filter(None, map(shutil.which, ("clang-22", "amdclang", "clang"))), None)
UNUSED = ("", "-parameter", "-const-variable", "-member-function", "-template", "-macros")
# STYLE_DRAWS=200 looks further than the suite has time for.
DRAWS = int(os.environ.get("STYLE_DRAWS", "8"))


def code_of(path: Path) -> list[str]:
    """Its lines without their comments."""
    return [re.sub(r"(//|@#).*", "", line) for line in path.read_text().splitlines()]


def loops_of_one_iteration(lines: list[str]) -> Iterator[str]:
    """Those whose bounds are numbers, or constants of the kernel or of a struct."""
    constants: dict[str, int] = {}

    def value(expression: str) -> int | None:
        known = re.sub(r"[A-Za-z_]\w*", lambda name: str(constants.get(name[0], "?")), expression)
        whole = re.fullmatch(r"[\d */+()-]+", known) and known.count("(") == known.count(")")
        return int(eval(known.replace("/", "//"))) if whole else None  # noqa: S307

    for line in lines:
        if line.startswith(("constexpr", "    static constexpr")):
            for name, expression in re.findall(r"(\w+) = ([^,;]+)", line):
                if (number := value(expression)) is not None:
                    constants[name] = number
                else:
                    constants.pop(name, None)
        if loop := LOOP.search(line):
            end, step = value(loop[2]), value(loop[3] or "1")
            if end is not None and step is not None and end <= step:
                yield line.strip()


class Templates(unittest.TestCase):
    def test_only_the_dialects_name_a_vendor(self) -> None:
        paths = [
            path
            for path in sorted(TEMPLATES.rglob("*.tpl"))
            if path.parent.name not in ("arch", "host", "pages")
            and f"{path.parent.name}/{path.stem}" not in OWN_FEATURES
        ]
        self.assertGreater(len(paths), 20)
        found = [
            f"{path.relative_to(TEMPLATES)}:{number}: {match[0]}"
            for path in paths
            for number, line in enumerate(code_of(path), 1)
            if (match := VENDOR.search(line))
        ]
        self.assertFalse(found, "\n".join(found))


class Kernels(Fixture):
    def sources(self, archs: tuple[str, ...], count: int) -> list[Path]:
        """One kernel each of so many random configs, and their helpers."""
        sources: dict[str, Path] = {}
        accepted = 0
        for index in range(20 * count):
            draw = Drawer(f"style {index}", archs[index % len(archs)], set(FEATURES), {}).make()
            (self.folder / "t.ini").write_text(draw.text())
            out = self.folder / f"{draw.arch}-{index}"
            if "fallback" not in draw.kernel:
                continue
            done = self.attempt("generate", f"-o{out}")
            self.assertNotIn(".tpl:", done.stdout)
            if done.returncode == 0:
                found = [min(out.glob("kernels/*/*")), *out.glob("helpers/*/*")]
                sources |= {path.name: path for path in found}
                accepted += 1
            if accepted == count:
                return list(sources.values())
        self.fail(f"only {accepted} configs were accepted")

    def shipped(self) -> Iterator[Path]:
        for config in sorted((TEMPLATES.parent / "configs").glob("*.ini")):
            (self.folder / "t.ini").write_text(config.read_text())
            self.ckgen("generate", f"-o{config.stem}")
            yield from (self.folder / config.stem).glob("kernels/*/*")

    def assert_silent(self, command: list[str], sources: list[Path]) -> None:
        said = ""
        for source in sources:
            arch = [word.format(source.parent.name) for word in command]
            done = subprocess.run([*arch, source], capture_output=True, text=True, check=False)
            said += done.stdout + done.stderr
        self.assertFalse(said, said)

    def test_no_arithmetic_or_loop_is_idle(self) -> None:
        found: dict[str, str] = {}
        drawn = self.sources((*AMD, "sm_80", "sm_90a", "sm_90a"), 10 * DRAWS)
        for source in (*drawn, *self.shipped()):
            lines = code_of(source)
            idle = [line.strip() for line in lines if IDLE_ARITHMETIC.search(line)]
            found |= dict.fromkeys([*idle, *loops_of_one_iteration(lines)], source.name)
        self.assertFalse(found, "\n".join(f"{line}  ({name})" for line, name in found.items()))

    @unittest.skipUnless(CLANG, "needs clang")
    def test_clang_finds_nothing_unused(self) -> None:
        flags = "-x hip --cuda-device-only --offload-arch={} -nogpuinc -nogpulib -std=c++17"
        warnings = [f"-Wunused{kind}" for kind in UNUSED]
        command = [str(CLANG), *flags.split(), "-fsyntax-only", *warnings]
        self.assert_silent(command, self.sources(AMD, 4 * DRAWS))

    @unittest.skipUnless(find_nvcc(), "needs nvcc")
    def test_nvcc_finds_nothing_unused(self) -> None:
        flags = f"-std=c++17 -arch={{}} -ptx -fdevice-syntax-only -o {self.folder}/unused.ptx"
        sources = self.sources(("sm_80", "sm_90a", "sm_90a"), DRAWS)
        self.assertFalse([path for path in sources if "diag_suppress" in path.read_text()])
        self.assert_silent([str(find_nvcc()), *flags.split()], sources)


if __name__ == "__main__":
    unittest.main()
