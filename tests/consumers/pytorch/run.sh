#!/bin/sh
# Builds the library for this machine's GPU, and calls it from PyTorch. It needs Meson, a C compiler,
# a GPU compiler and PyTorch. PYTHON names the interpreter.
set -eu
cd "$(dirname "$0")/../../.."
python=${PYTHON:-python3}
example=tests/consumers/pytorch

[ -f build/build.ninja ] || meson setup build
ninja -C build ckgen
arch=$("$python" -c '
import torch
gpu = torch.cuda.get_device_properties(torch.cuda.current_device())
print(gpu.gcnArchName.split(":")[0] if torch.version.hip else f"sm_{gpu.major}{gpu.minor}a")')

build/ckgen build $example/layers.ini --arch "$arch" --vendor -o build/layers
cc -O2 -shared -fPIC build/layers/*.c -ldl -pthread -o build/liblayers.so
"$python" -B $example/example.py build/liblayers.so
