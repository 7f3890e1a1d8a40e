#!/bin/sh
# Times the rows of a table of shapes on this machine's GPU, and prints geometric means by class.
#
#   tests/bench/gemm.sh SHAPES.csv [CLASS...] [KEY=VALUE...] [flags of ckgen bench, such as --each]
#
# The table's header names the columns class, m, n and k; others are ignored. Each class becomes
# one operation. Each KEY=VALUE is a line of the config, such as type=fp8 or 'epilogue=bias | gelu';
# the type is bf16 unless one is given. CKGEN names the program, and ARCH the targets.
#
# With TUNING=FILE, the rows that FILE lacks are first tuned into it, with the flags in TUNE_FLAGS,
# and all are then timed with it.
set -eu

if [ $# -eq 0 ] || [ ! -r "$1" ]; then
    echo "usage: $0 SHAPES.csv [CLASS...] [KEY=VALUE...] [flags of ckgen bench]" >&2
    exit 2
fi
table=$1
shift
classes=
lines=
type='type = bf16'
while [ $# -gt 0 ] && [ "${1#-}" = "$1" ]; do
    case $1 in
    type[\ =]* | a_type[\ =]*) type= ;;
    esac
    case $1 in
    *=*) lines=$(printf '%s\n%s' "$lines" "$1") ;;
    *) classes="$classes $1" ;;
    esac
    shift
done

if [ -z "${ARCH:-}" ]; then
    case $(nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null | head -n 1) in
    9.0) ARCH=sm_90a ;;
    [0-9]*) ARCH=sm_80 ;;
    *) ARCH=$(rocm_agent_enumerator 2>/dev/null | grep -m 1 gfx9 || echo gfx942) ;;
    esac
fi

# PyTorch brings cuSPARSELt in a package of its own.
if [ -z "${CKGEN_CUSPARSELT:-}" ] && [ "${lines#*sparse}" != "$lines" ]; then
    packages=$(python3 -c 'import sysconfig; print(sysconfig.get_path("purelib"))' || true)
    CKGEN_CUSPARSELT=$(find "$packages" -maxdepth 4 -name libcusparseLt.so.0 2>/dev/null | head -n 1)
    export CKGEN_CUSPARSELT
fi

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
{
    printf '[library]\nname = bench\narch = %s\n' "$ARCH"
    printf '%s\n' "${TUNING:+tuning = tuning.json}"
    printf '[defaults]\n%s%s\n' "$type" "$lines"
    awk -F, -v wanted="$classes" '
        function fail(why) { print FILENAME ": " why > "/dev/stderr"; failed = 1; exit 2 }
        { sub(/\r$/, ""); gsub(/"[^"]*"/, "") }
        NR == 1 {
            for (i = 1; i <= NF; ++i) at[$i] = i
            if (!(at["class"] && at["m"] && at["n"] && at["k"])) fail("needs class, m, n and k")
            next
        }
        NF {
            class = $at["class"]
            if (class in shapes) shapes[class] = shapes[class] ", "; else order[++count] = class
            shapes[class] = shapes[class] $at["m"] "x" $at["n"] "x" $at["k"]
        }
        END {
            if (failed) exit 2
            if (wanted != "") count = split(wanted, order, " ")
            for (i = 1; i <= count; ++i) {
                if (!(order[i] in shapes)) fail("no row has the class " order[i])
                print "[gemm." order[i] "]\nshapes = " shapes[order[i]]
            }
        }' "$table"
} >"$folder/bench.ini"

ckgen=${CKGEN:-$(dirname "$0")/../../build/ckgen}
status=0
if [ -n "${TUNING:-}" ]; then
    # shellcheck disable=SC2086 # The flags are words.
    "$ckgen" tune "$folder/bench.ini" -o "$TUNING" ${TUNE_FLAGS:-} || status=$?
    [ -f "$TUNING" ] || exit $status
    cp "$TUNING" "$folder/tuning.json"
fi
"$ckgen" bench "$folder/bench.ini" "$@"
exit $status
