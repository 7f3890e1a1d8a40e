#!/bin/sh
# wheel.sh PYTHON FOLDER: builds a wheel of the last commit in FOLDER, by way of a git URL, and tries
# it in a new environment that has NumPy and no PyTorch.
set -eu
root=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

"$1" -m venv "$work/venv"
"$work/venv/bin/pip" wheel -q -w "$work/wheels" "git+file://$root@$(git -C "$root" rev-parse HEAD)"
"$work/venv/bin/pip" install -q "$work"/wheels/ckgen-*.whl numpy
mkdir -p "$2"
cp "$work"/wheels/ckgen-*.whl "$2"

cd "$work"
cat >try.ini <<'END'
[library]
name = trial
arch = gfx942

[gemm.linear]
type = f16
max_kernels = 2
END
venv/bin/ckgen verify try.ini --device sim
venv/bin/ckgen build try.ini -o built
PATH='' venv/bin/python - <<'END'
import ckgen
import numpy as np

x = np.arange(24, dtype=np.float16).reshape(3, 8)
np.testing.assert_array_equal(ckgen.load("built", simulate="gfx942").linear(x, x[:2]), x @ x[:2].T)
END
echo "$(basename wheels/ckgen-*.whl) works, and is in $2"
