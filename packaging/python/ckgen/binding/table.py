"""Builds in memory the dispatch table that a C compiler would make of NAME.c."""

import ctypes
import re
from typing import Any

from .folder import Folder
from .headers import CType
from .runtime import Runtime


class Table:
    """`table` and `code` are what ckrt_open() takes. They point into memory that this keeps."""

    def __init__(self, runtime: Runtime, folder: Folder) -> None:
        self._runtime = runtime
        self._kept: list[object] = []
        target = folder.target
        kernels, operations = target["kernels"], target["operations"]
        self._indices = {kernel["index"]: index for index, kernel in enumerate(kernels)}
        row = {
            "arch": target["arch"],
            "api": target["api"],
            "kernels": [
                {**kernel["row"], "source_hash": kernel["source_hash"]} for kernel in kernels
            ],
            "operations": [{**each["row"], "picks": each["picks"]} for each in operations],
        }
        self.table = self._make(
            "ckrt_table",
            layout="CKRT_TABLE_LAYOUT",
            name=folder.name,
            targets=[row],
            operation_count=len(operations),
        )
        objects = []
        for kernel in kernels:
            code, ptx = folder.code(kernel)
            objects.append(
                {
                    "arch": target["arch"],
                    "kernel": kernel["row"]["name"],
                    "source_hash": kernel["source_hash"],
                    "bytes": code,
                    "size": len(code),
                    "ptx": ptx or 0,
                }
            )
        self.code = self._make("ckrt_code_list", objects=objects)

    def _make(self, struct: str, **members: object) -> Any:
        made = self._runtime.new(struct)
        self._fill(made, members)
        return made

    def _number(self, value: int | str) -> int:
        if isinstance(value, int):
            return value
        return self._indices.get(value) or self._runtime.headers.evaluate(value, self._indices)

    def _keep(self, memory: CType) -> int:
        self._kept.append(memory)
        return ctypes.addressof(memory)

    def _fill_array(self, array: CType, values: list[Any]) -> None:
        for index, value in enumerate(values):
            if isinstance(array[index], ctypes.Structure):
                self._fill(array[index], value)
            else:
                array[index] = self._number(value)

    def _point(self, struct: CType, member: str, values: list[Any]) -> int:
        """Makes the array that a member points to. Its count is the next member, if anywhere."""
        headers = self._runtime.headers
        array = (headers.types[headers.pointees[type(struct), member]] * len(values))()
        self._fill_array(array, values)
        names = [name for name, _ in struct._fields_] + [""]
        if (following := names[names.index(member) + 1]).endswith("count"):
            setattr(struct, following, len(values))
        return self._keep(array) if values else 0

    def _fill(self, struct: CType, members: dict[str, Any]) -> None:
        """A value is a list, bytes, a number, or a text as it stands in a C initialiser."""
        for path, value in dict(members).items():
            if path == "members":
                self._fill(struct, value)
                continue
            member = self._runtime.member(struct, path)
            if isinstance(member, ctypes.Array):
                listed = value if isinstance(value, list) else re.findall(r"\w+", value)
                self._fill_array(member, listed)
            elif isinstance(value, list):
                member.value = self._point(struct, path, value)
            elif isinstance(member, ctypes.c_void_p) and not isinstance(value, int):
                data = value.strip('"').encode() if isinstance(value, str) else value
                member.value = self._keep(ctypes.create_string_buffer(data, len(data) + 1))
            else:
                member.value = self._number(value)
