"""Reads what `ckgen build` wrote: NAME.binding.json, and the code objects that it names."""

import ast
import functools
import hashlib
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .runtime import Error

VERSION = 1
SUFFIX = ".binding.json"
LITERAL = r'((?:"(?:[^"\\\n]|\\.)*"\n?)+)'


def find(folder: Path) -> Path:
    found = sorted(folder.glob("*" + SUFFIX))
    if not found:
        raise Error(
            f"{folder} has no NAME{SUFFIX}; `ckgen build` writes one, and with --vendor it needs "
            "--python for that"
        )
    if len(found) > 1:
        names = ", ".join(path.name for path in found)
        raise Error(f"{folder} holds several libraries; name one of {names}")
    return found[0]


def decode(literal: str) -> bytes:
    """C's escapes are Python's, but for that of a question mark."""
    text = re.sub(r"\\(.)", lambda escape: "?" if escape[1] == "?" else escape[0], literal)
    return b"".join(ast.literal_eval("b" + line) for line in text.splitlines())


class Folder:
    """One target of a built library: the first of `archs` that it has."""

    def __init__(self, path: Path, archs: Sequence[str], table_layout: int) -> None:
        self.path = path
        try:
            whole = json.loads(path.read_bytes())
            kind, version = whole["format"], whole["version"]
        except (ValueError, KeyError, TypeError) as error:
            raise Error(f"{path} is damaged ({error}); run `ckgen build` again") from None
        if (kind, version) != ("ckgen-binding", VERSION):
            raise Error(f"{path} is {kind} {version}, and this ckgen reads ckgen-binding {VERSION}")
        if whole["table_layout"] != table_layout:
            raise Error(f"{path} is from another release of ckgen; run `ckgen build` again")
        self.name: str = whole["library"]
        targets = {target["arch"]: target for target in whole["targets"]}
        suited = [targets[arch] for arch in archs if arch in targets]
        if not suited:
            raise Error(f"{path} was built for {', '.join(targets)}, and not for {archs[0]}")
        self.target: dict[str, Any] = suited[0]
        self._text = functools.cache(self._read)

    def _read(self, name: str) -> str:
        return (self.path.parent / name).read_text("ascii")

    def _literal(self, kernel: dict[str, Any], member: str) -> bytes | None:
        if not kernel["literals"]:
            return None
        text = self._text(kernel["literals"])
        arch, name = self.target["arch"], kernel["row"]["name"]
        row = re.search(rf'"{arch}",\s*\.kernel = "{name}",.*?\n *\}},\n', text, re.S)
        found = row and re.search(rf"^ *\.{member} =\n{LITERAL}", row[0], re.M)
        return decode(found[1]) if found else None

    def code(self, kernel: dict[str, Any]) -> tuple[bytes, bytes | None]:
        """Gives a kernel's code object, and its PTX if it has any."""
        bare = kernel["object"]
        code = (self.path.parent / bare).read_bytes() if bare else self._literal(kernel, "bytes")
        if code is None or hashlib.sha256(code).hexdigest() != kernel["sha256"]:
            place = self.path.parent / (bare or kernel["literals"])
            raise Error(f"{place} has changed since it was built; run `ckgen build` again")
        return code, self._literal(kernel, "ptx")
