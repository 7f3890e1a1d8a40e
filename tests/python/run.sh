#!/bin/sh
# run.sh ARGUMENT...: runs Python in this folder, with the package of a build folder.
# PYTHON names the interpreter, and CKGEN_BUILD the build folder.
set -eu
cd "$(dirname "$0")"
python=${PYTHON:-python3}
build=${CKGEN_BUILD:-$PWD/../../build}

if ! "$python" -c 'import importlib.util as u; assert all(map(u.find_spec, ["torch", "transformers"]))'; then
    echo "$python has no PyTorch, or no transformers"
    exit 77
fi
export PYTHONPATH="$build/packaging/python${PYTHONPATH:+:$PYTHONPATH}"
export MOCK_HIP="$build/tests/python/mock_hip.so"
exec "$python" "$@"
