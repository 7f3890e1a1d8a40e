"""The opcodes in ckgen's own kernels, and those that witnesses have executed."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

TOP = Path(__file__).resolve().parents[3]
ARCHS = ("gfx908", "gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1151", "gfx1201")
DRAWS = 120


def qualified(opcode: str, arch: str) -> str:
    """One opcode on 8-bit floats reads FNUZ on gfx942 and OCP on gfx950, so it counts as two.

    So does one that RDNA3 or RDNA4 shares with another family.
    """
    if arch.startswith("gfx1"):
        return f"{opcode} (RDNA{3 if arch.startswith('gfx11') else 4})"
    return f"{opcode} ({arch})" if re.search("[fb][pf]8", opcode) else opcode


def read_logs(paths: Iterable[Path]) -> set[str]:
    """Each file is a CKSIM_OPCODE_LOG whose suffix is the arch."""
    return {
        qualified(line[2:], path.suffix[1:])
        for path in paths
        for line in path.read_text().splitlines()
        if line.startswith("1 ")
    }


def build_own_kernels(ckgen: Path, folder: Path, jobs: int) -> Path:
    """Builds the shipped configs and drawn ones into a cache of their own, and returns that."""
    cache = folder / f"ckgen-{hashlib.sha256(ckgen.read_bytes()).hexdigest()[:16]}"
    for older in set(folder.glob("ckgen-*")) - {cache}:
        shutil.rmtree(older)
    if (cache / "complete").exists():
        return cache
    for config in sorted(TOP.glob("configs/*.ini")):
        archs = ",".join(arch for arch in ARCHS if arch in config.read_text())
        subprocess.run(
            [ckgen, "build", config, f"--arch={archs}", "-j", str(jobs), "-o", cache / config.stem],
            env=os.environ | {"XDG_CACHE_HOME": str(cache)},
            stdout=subprocess.DEVNULL,
            check=True,
        )
    # Whether a draw spills is the property test's business, so its status is not looked at.
    draws = [f"--count={DRAWS}", "--until=build", f"--cache={cache}", f"--ckgen={ckgen}"]
    command = [sys.executable, str(TOP / "tests/kernels/property.py"), *draws, f"-j{jobs}"]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=False)
    (cache / "complete").touch()
    return cache


def disassemble(entry: bytes) -> Iterator[str]:
    elf = entry[entry.index(b"\x7fELF") :]
    arch = re.findall(rb"amdhsa--(gfx\w+)", elf)[0].decode()
    halves = ["--mattr=+real-true16"] if arch.startswith("gfx1") else []
    text = subprocess.check_output(["llvm-objdump-22", "-d", *halves, "-"], input=elf).decode()
    for opcode in set(re.findall(r"(?:^\t|:: )(\w+?)(?:_e32|_e64)?(?:_sdwa|_dpp)?\s", text, re.M)):
        if opcode != "s_code_end":  # It pads the code, and never runs.
            yield qualified(opcode, arch)


def own_opcodes(ckgen: Path, folder: Path, jobs: int) -> tuple[set[str], int]:
    """Those in the kernels or in the list of matrix instructions, and the count of kernels."""
    entries = list(build_own_kernels(ckgen, folder, jobs).glob("ckgen/objects-*/*"))
    opcodes = {opcode for entry in entries for opcode in disassemble(entry.read_bytes())}
    shipped = "".join(config.read_text() for config in TOP.glob("configs/*.ini"))
    for arch in (arch for arch in ARCHS if arch in shipped):
        listed = subprocess.check_output([ckgen, "list", "instructions", "--arch", arch], text=True)
        opcodes |= {qualified(name, arch) for name in re.findall(r"^v_\w+", listed, re.MULTILINE)}
    return opcodes, len(entries)
