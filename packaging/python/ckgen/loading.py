"""From a config or a built folder to a library."""

import os
import subprocess
import tempfile
from pathlib import Path

from .binding import folder as folders
from .binding.devices import Devices
from .binding.library import Library, find_devices, load_built, open_runtime
from .binding.runtime import Error

HOME = Path(__file__).parent
PROGRAM = HOME / "ckgen"
BAD_INPUT = 2  # the program's exit status


def devices_for(device: object, simulate: str | None) -> Devices:
    return find_devices(device, simulate, HOME / "libcksim.so")


def build(config: Path, archs: list[str], output: Path) -> None:
    """Builds for the first of the archs that the config has."""
    failures = []
    for arch in archs:
        command = [str(PROGRAM), "build", str(config.absolute()), "--arch", arch, "-o", str(output)]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if done.returncode == 0:
            return
        failures.append(done.stderr.strip() or f"ckgen ended with status {done.returncode}")
        if done.returncode != BAD_INPUT:
            break
    raise Error("\n".join(dict.fromkeys(failures)))


def load_for(source: Path, devices: Devices) -> Library:
    runtime = open_runtime(HOME / "libckrt.so")
    if source.is_dir():
        return load_built(runtime, folders.find(source), devices)
    if source.name.endswith(folders.SUFFIX):
        return load_built(runtime, source, devices)
    with tempfile.TemporaryDirectory(prefix="ckgen-") as output:
        build(source, devices.archs, Path(output))
        return load_built(runtime, folders.find(Path(output)), devices)


def load(
    source: str | os.PathLike[str], *, device: object = None, simulate: str | None = None
) -> Library:
    """Opens a library, which has a function for each operation and each layer.

    `source` is a config, whose kernels are compiled unless the cache has them, or a folder from
    `ckgen build`, which needs no compiler. The library is opened on `device`, by default PyTorch's
    current GPU. If `simulate` or CKGEN_SIMULATE names an AMD arch, it runs under cksim in place of
    that, on CPU tensors and NumPy arrays.
    """
    path = Path(source)
    path.stat()
    return load_for(path, devices_for(device, simulate))
