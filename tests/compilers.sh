#!/bin/sh
# compilers.sh COMPILER...: verifies a large, a small and the fallback kernel in cksim, as each
# compiler builds them for each AMD arch, or those in ARCHS. Exits with 1 if a compiler that knows
# the arch fails, and with 77 if each is absent or too old.
set -eu
ckgen=${CKGEN:-$(dirname "$0")/../build/ckgen}
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
export XDG_CACHE_HOME="$folder"
printf '%s\n' '[library]' 'name = trial' 'arch = gfx908, gfx90a, gfx942, gfx950, gfx1100, gfx1151, gfx1201' \
    '[gemm.op]' 'type = bf16' 'tile = 256x128x64, 32x32x128' >"$folder/trial.ini"

status=77
for compiler; do
    for arch in ${ARCHS:-gfx908 gfx90a gfx942 gfx950 gfx1100 gfx1151 gfx1201}; do
        set -- "$folder/trial.ini" --arch "$arch" --compiler "$compiler"
        if "$ckgen" build "$@" -o "$folder/out" >"$folder/log" 2>&1 &&
            "$ckgen" verify "$@" --device sim >>"$folder/log" 2>&1; then
            status=$((status == 1))
            result=right
            ! grep -q SPILLS "$folder/log" || result='right, with spills'
            compiler_name=$(sed -n 's/^gfx.*, with \(.*\): .*/\1/p' "$folder/log")
            echo "$compiler $arch: $result ($compiler_name)"
        elif grep -Eq "there is no (program|library)|too old for|(unsupported|unknown|invalid).* '?$arch" \
            "$folder/log"; then
            echo "$compiler $arch: refused ($(sed -n 's/.*there is no compiler for [^:]*: //p' "$folder/log"))"
        else
            echo "$compiler $arch: FAILED"
            grep -v '^  ok' "$folder/log" | head -n 20
            status=1
        fi
    done
done
exit $status
