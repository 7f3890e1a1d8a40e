"""A generated library, open and ready to be called."""

import functools
import hashlib
import importlib.util
import json
import os
import threading
from pathlib import Path

from . import folder as folders
from .caller import Caller
from .devices import Devices, Opened
from .function import Function, make_function
from .interface import Call, read
from .runtime import Error, Runtime
from .simulator import Simulator
from .table import Table


class Library:
    """Has a function for each operation and each layer, as an attribute and as an item."""

    def __init__(self, runtime: Runtime, folder: folders.Folder, devices: Devices, identity: str):
        self._name, self.arch = folder.name, folder.target["arch"]
        self._opened = Opened(runtime, Table(runtime, folder), devices)
        self._opened.device(devices.home)
        self._functions: dict[str, Function] = {}
        register = None
        if importlib.util.find_spec("torch"):
            from .ops import Ops

            # PyTorch's caches know an op by its name, so that changes whenever the op does.
            self._ops = Ops(f"ckgen_{folder.name}_{identity[:12]}")
            register = self._ops.register
        for operation in folder.target["operations"]:
            for call in (read(Call, members) for members in operation["calls"]):
                function = make_function(Caller(call, self._opened), register)
                if call.method:
                    setattr(self._functions[call.owner], call.method, function)
                else:
                    self._functions[call.owner] = function
        vars(self).update(self._functions | vars(self))

    def __getitem__(self, name: str) -> Function:
        if name not in self._functions:
            raise KeyError(self._lacks(name))
        return self._functions[name]

    def __getattr__(self, name: str) -> Function:
        raise AttributeError(name if name.startswith("_") else self._lacks(name))

    def _lacks(self, name: str) -> str:
        return f"{self._name} has no {name} on {self.arch}; it has {', '.join(self._functions)}"

    def __repr__(self) -> str:
        return f"<ckgen library {self._name} for {self.arch}: {', '.join(self._functions)}>"


def find_devices(device: object, simulate: str | None, simulator: Path) -> Devices:
    """`simulator` is where cksim lies, unless CKGEN_SIM says."""
    if arch := simulate or os.environ.get("CKGEN_SIMULATE"):
        if not isinstance(arch, str):
            raise TypeError(f"simulate is {arch!r}, but has to name an arch, such as 'gfx942'")
        return Simulator(arch.strip().lower(), simulator)
    if not importlib.util.find_spec("torch"):
        raise Error("a GPU is used through PyTorch; install that, or load with simulate='gfx942'")
    from .gpu import Gpus

    return Gpus(device)


open_runtime = functools.cache(Runtime)
loaded: dict[str, Library] = {}
lock = threading.Lock()


def load_built(runtime: Runtime, path: Path, devices: Devices) -> Library:
    """The same kernels give the same library, however often they are loaded."""
    layout = runtime.headers.constants["CKRT_TABLE_LAYOUT"]
    folder = folders.Folder(path, devices.archs, layout)
    facts = [__package__, type(devices).__name__, folder.name, folder.target]
    identity = hashlib.sha256(json.dumps(facts).encode()).hexdigest()
    with lock:
        if identity not in loaded:
            loaded[identity] = Library(runtime, folder, devices, identity)
    loaded[identity]._opened.device(devices.home)
    return loaded[identity]


def load_vendored(folder: Path, name: str, device: object, simulate: str | None) -> Library:
    source, built = folder / f"{name}_runtime.c", folder / f"lib{name}_runtime.so"
    if not built.exists():
        raise Error(
            f"{built} is missing; in {folder}, run: cc -O2 -shared -fPIC {source.name} "
            f"-o {built.name} -ldl -pthread"
        )
    devices = find_devices(device, simulate, Path("libcksim.so"))
    runtime = open_runtime(built.resolve(), f"_of_{name}")
    return load_built(runtime, folder / (name + folders.SUFFIX), devices)
