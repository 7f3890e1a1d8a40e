"""Reads ckrt's own headers, so that no struct, constant or prototype is written a second time."""

import ctypes
import re
from pathlib import Path
from typing import Any

CType = Any
HEADERS = ("ckrt.h", "ckrt_table.h")
SCALARS: dict[str, CType] = {
    "void": None,
    "bool": ctypes.c_bool,
    "int": ctypes.c_int,
    "int32_t": ctypes.c_int32,
    "uint32_t": ctypes.c_uint32,
    "int64_t": ctypes.c_int64,
    "uint64_t": ctypes.c_uint64,
    "size_t": ctypes.c_size_t,
    "float": ctypes.c_float,
    "double": ctypes.c_double,
}


class Headers:
    """The declarations in a folder's ckrt.h and ckrt_table.h. Every pointer is a `c_void_p`."""

    def __init__(self, folder: Path) -> None:
        text = "".join((folder / name).read_text("utf-8") for name in HEADERS)
        text = re.sub(r"/\*.*?\*/", "", text, flags=re.S)
        self.constants = {"false": 0, "true": 1, "INT64_MIN": -(2**63)}
        self.types = dict(SCALARS)
        self.pointees: dict[tuple[CType, str], str] = {}
        for name, value in re.findall(r"^#define (CKRT_\w+) +(\w+) *$", text, re.M):
            self.constants[name] = self.evaluate(value)
        for name, body in re.findall(r"\benum (\w*) ?\{(.*?)\}", text, re.S):
            self._add_enum(name, body)
        # A union's members differ only in what they point to, and its last is the most general.
        text = re.sub(r"union \{[^}]*?([^;}]+;)\s*\};", r"\1", text)
        for name, body in re.findall(r"typedef struct (\w+) \{(.*?)\}", text, re.S):
            self._add_struct(name, body)
        self._text = text

    def evaluate(self, text: str, names: dict[str, int] | None = None) -> int:
        """Takes numbers and constants, joined by + and <<."""
        if " << " in text:
            value, _, shift = text.rpartition(" << ")
            return self.evaluate(value, names) << self.evaluate(shift, names)
        known = self.constants | names if names else self.constants
        return sum(known[term] if term in known else int(term, 0) for term in text.split(" + "))

    def _add_enum(self, name: str, body: str) -> None:
        self.types[name] = ctypes.c_int
        number = -1
        for constant, value in re.findall(r"(\w+)(?: = ([^,]+))?", body):
            number = self.evaluate(value.strip()) if value else number + 1
            self.constants[constant] = number

    def _add_struct(self, name: str, body: str) -> None:
        fields, pointees = [], {}
        body = re.sub(r"\(\*(\w+)\)\(.*?\)", r"*\1", body).replace("const ", "")
        for base, declarators in re.findall(r"(\w+) ([^;]+);", body):
            for star, member, count in re.findall(r"(\*?)(\w+)(?:\[(.*?)\])?", declarators):
                kind = ctypes.c_void_p if star else self.types[base]
                fields.append((member, kind * self.evaluate(count) if count else kind))
                if star:
                    pointees[member] = base
        struct = self.types[name] = type(name, (ctypes.Structure,), {"_fields_": fields})
        self.pointees |= {(struct, member): base for member, base in pointees.items()}

    def prototype(self, name: str) -> CType:
        found = re.search(rf"(\w+) (\*?){name}\((.*?)\);", self._text, re.S)
        if not found:
            raise LookupError(f"ckrt's headers do not declare {name}")
        parameters = [
            ctypes.c_void_p if "*" in words else self.types[words.split()[0]]
            for words in found[3].split(",")
            if words != "void"
        ]
        return ctypes.CFUNCTYPE(ctypes.c_char_p if found[2] else self.types[found[1]], *parameters)

    def locate(self, struct: CType, path: str) -> tuple[int, CType]:
        """Gives the offset and the type of a member such as `tensors[2].ld`."""
        offset, kind = 0, struct
        for index, member in re.findall(r"\[(\w+)\]|(\w+)", path):
            if member:
                kind, offset = dict(kind._fields_)[member], offset + getattr(kind, member).offset
            elif 0 <= self.evaluate(index) < kind._length_:
                kind = kind._type_
                offset += self.evaluate(index) * ctypes.sizeof(kind)
            else:
                raise IndexError(f"{struct.__name__} has no {path}")
        return offset, kind
