"""Loading: from a built folder, from a vendored one, on NumPy's arrays, and through a driver."""

import ctypes
import json
import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path
from unittest import mock

import ckgen
import ml_dtypes
import numpy as np
import torch
from ckgen.binding.folder import Folder, decode
from ckgen.binding.headers import Headers
from ckgen.loading import HOME, PROGRAM
from harness import DEVICE, ON_GPU, SCRATCH, SIMULATE, assert_exact, integers, library, write_config
from stand_in import StandIn

KERNELS = "max_kernels = 2" if ON_GPU else "fallback = no\nmax_kernels = 1"
TEXT = f"[gemm.half]\ntype = f16\nsplit_k = 2\n{KERNELS}\n"
CONFIG = write_config("small", TEXT)
SCRIPT = """
import sys, torch
sys.modules["ckgen"] = None
import vendored
x = torch.ones(3, 256, dtype=torch.float16, device=sys.argv[1])
print(vendored.load(simulate=sys.argv[2] or None).half(x, 2 * x[:2]).tolist())
"""


def build(name, *flags, arch=None):
    command = [PROGRAM, "build", CONFIG, "--arch", arch or library().arch, "-o", SCRATCH / name]
    subprocess.run([*command, *flags], check=True, capture_output=True)
    return SCRATCH / name


def check(lib):
    x, w = integers(3, 256, dtype=torch.float16), integers(5, 256, dtype=torch.float16)
    assert_exact(lib.half(x, w), x.double() @ w.double().T)


class Loading(unittest.TestCase):
    def test_a_built_folder_starts_no_program(self):
        for folder in (build("built"), build("whole", "--vendor", "--python")):
            with (
                mock.patch.object(subprocess, "Popen", side_effect=AssertionError),
                mock.patch.dict(os.environ, PATH="", XDG_CACHE_HOME="/dev/null"),
            ):
                check(ckgen.load(folder, simulate=SIMULATE))

    def test_a_vendored_folder_brings_its_own_binding(self):
        folder = build("vendored", "--vendor", "--python")
        command = [sys.executable, "-c", SCRIPT, DEVICE, SIMULATE or ""]
        environment = os.environ | {"CKGEN_SIM": str(HOME / "libcksim.so")}
        options = {"cwd": SCRATCH, "env": environment, "capture_output": True, "text": True}
        told = (folder / "__init__.py").read_text().partition("    cc ")[2].partition("\n")[0]
        subprocess.run(["cc", *told.split(), "-O0"], cwd=folder, check=True)
        done = subprocess.run(command, **options)
        self.assertEqual(done.stdout, f"{[[512.0] * 2] * 3}\n", done.stderr)
        build("vendored", "--vendor", "--python", "--check")

    def test_an_edited_config_gives_another_op(self):
        first = ckgen.load(CONFIG, simulate=SIMULATE)
        self.assertIs(ckgen.load(str(CONFIG), simulate=SIMULATE), first)
        edited = SCRATCH / "edited é.ini"
        edited.write_text(CONFIG.read_text() + "n = 5\n")
        second = ckgen.load(edited, simulate=SIMULATE)
        self.assertNotEqual(second.half.op.name(), first.half.op.name())
        check(first), check(second)

    def test_each_failure_names_its_cause(self):
        def spoilt(name, change):
            folder = Path(shutil.copytree(built, SCRATCH / name))
            change(folder / "small.binding.json")
            return folder

        def edit(**members):
            return lambda path: path.write_text(json.dumps(json.loads(path.read_text()) | members))

        def cut_object(path):
            next(path.parent.glob("kernels/*/*.[hc][su][ab]*")).write_bytes(b"\x7fELF")

        built, bad = build("built"), write_config("bad", "[gemm.x]\ntype = f17\n")
        cases = {
            r"bad.ini:5:8: error: .*f17": bad,
            "has no NAME.binding.json.*--python": build("plain", "--vendor"),
            "small.binding.json is damaged": spoilt("cut", lambda path: path.write_text("{")),
            "is ckgen-binding 2, and this ckgen reads": spoilt("newer", edit(version=2)),
            "from another release of ckgen": spoilt("layout", edit(table_layout=1)),
            "was built for gfx908, and not for": spoilt("arch", edit(targets=[{"arch": "gfx908"}])),
            "has changed since it was built": spoilt("object", cut_object),
            "holds several libraries": spoilt(
                "two", lambda path: shutil.copy(path, path.with_name("b.binding.json"))
            ),
        }
        for message, source in cases.items():
            with (
                self.subTest(message),
                self.assertRaisesRegex(ckgen.Error, message),
                mock.patch.dict(ckgen.binding.library.loaded, clear=True),
            ):
                ckgen.load(source, simulate=SIMULATE)
        with self.assertRaises(FileNotFoundError):
            ckgen.load(SCRATCH / "absent.ini")

    def test_ptx_is_read_back(self):
        if not shutil.which("nvcc"):
            self.skipTest("there is no nvcc")
        layout, found = Headers(HOME).constants["CKRT_TABLE_LAYOUT"], []
        for name, *flags in (("ptx",), ("ptx_whole", "--vendor", "--python")):
            path = build(name, *flags, arch="sm_80") / "small.binding.json"
            folder = Folder(path, ["sm_90a", "sm_80"], layout)
            found.append(folder.code(folder.target["kernels"][0]))
        self.assertEqual(found[0], found[1])
        self.assertRegex(found[0][1].decode(), r"(?s)\.target sm_80.*\}\s*$")

    def test_literals(self):
        self.assertEqual(decode(r'"?\?\\?\0011\7\n"' + '\n"\\""'), b'??\\?\x011\x07\n"')

    def test_the_structs_are_the_c_compiler_s(self):
        headers = Headers(HOME)
        facts = [f"{name} == {value}" for name, value in headers.constants.items() if value >= 0]
        for name, kind in headers.types.items():
            if kind and issubclass(kind, ctypes.Structure):
                facts.append(f"sizeof({name}) == {ctypes.sizeof(kind)}")
                facts += [
                    f"offsetof({name}, {member}) == {getattr(kind, member).offset} && "
                    f"sizeof((({name} *)0)->{member}) == {getattr(kind, member).size}"
                    for member, _ in kind._fields_
                ]
        self.assertGreater(len(facts), 300)
        source = '#include "ckrt_table.h"\n' + "".join(f'_Static_assert({f}, "");\n' for f in facts)
        command = ["cc", "-fsyntax-only", f"-I{HOME}", "-xc", "-"]
        subprocess.run(command, input=source, text=True, check=True)


if not ON_GPU:

    class WithoutGpu(unittest.TestCase):
        def test_the_simulator_runs_only_when_asked(self):
            with mock.patch.dict(os.environ, CKGEN_SIMULATE=""):
                if not torch.cuda.is_available():
                    with self.assertRaisesRegex(ckgen.Error, "finds no GPU; .*simulate='gfx942'"):
                        ckgen.load(CONFIG)
                with self.assertRaisesRegex(ckgen.Error, "sm_90a.*cksim simulates gfx908"):
                    ckgen.load(CONFIG, simulate="sm_90a")
            with mock.patch.dict(os.environ, CKGEN_SIMULATE="gfx90a"):
                other = ckgen.load(CONFIG)
            self.assertEqual(other.arch, "gfx90a")
            for lib in (other, ckgen.load(CONFIG, simulate="gfx942"), other):
                check(lib)

        def test_numpy_arrays(self):
            lib, draw = library(), np.random.default_rng(1)
            x, w = (draw.integers(-3, 4, (rows, 16)).astype(ml_dtypes.bfloat16) for rows in (4, 6))
            odd = np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)
            for a in (
                x,
                x[::-1],
                x[:, ::-1],
                np.asfortranarray(x),
                np.broadcast_to(x[0], (4, 16)),
                odd,
            ):
                result = lib.linear(a, w)
                self.assertEqual(result.dtype, x.dtype)
                np.testing.assert_array_equal(
                    result.astype(float), a.astype(float) @ w.astype(float).T
                )
            packed = lib.int4.pack_b(np.full((2, 8), 0x21, np.uint8))
            result = lib.int4(x, packed, np.ones((2, 1), x.dtype))
            np.testing.assert_array_equal(
                result[:, 1].astype(float), x.astype(float) @ ([1, 2] * 8)
            )
            half = ckgen.load(CONFIG, simulate="gfx942").half
            with self.assertRaisesRegex(TypeError, "a is byte-swapped float16"):
                half(np.ones((1, 256), ">f2"), np.ones((1, 256), "<f2"))
            with self.assertRaisesRegex(
                TypeError, "b is a MaskedArray, but has to be a NumPy array"
            ):
                lib.linear(x, np.ma.array(np.ones((1, 16))))

        def test_a_driver_gets_the_current_stream_and_the_allocator_s_workspace(self):
            x = torch.ones(3, 256, dtype=torch.float16)
            with StandIn(os.environ["MOCK_HIP"]).patches() as gpu:
                gpu.capturing = True
                with self.assertRaisesRegex(
                    ckgen.Error, "on cuda:1 while a graph is being captured"
                ):
                    ckgen.load(CONFIG)
                gpu.capturing = False
                lib, gpu.capturing = ckgen.load(CONFIG), True
                for gpu.current in (1, 1, 0):
                    gpu.stream, gpu.workspace, gpu.events = (
                        gpu.stream + 64,
                        gpu.workspace + 2**32,
                        [],
                    )
                    result = lib.half(x, x)
                    words = set(gpu.last_launch())
                    self.assertLessEqual({gpu.stream + 1, result.data_ptr(), x.data_ptr()}, words)
                    self.assertIn(gpu.workspace >> 32, {word >> 32 for word in words})
                    taken = [("allocate", 1, gpu.stream + 1), ("release", gpu.workspace)]
                    self.assertEqual(gpu.events, taken)


if __name__ == "__main__":
    unittest.main()
