#!/bin/sh
# Times the rows of a table of shapes on this machine's GPU, and prints geometric means by class.
#
#   tests/bench/gemm.sh SHAPES.csv [CLASS...] [flags of ckgen bench, such as --each]
#
# The table's header names the columns class, m, n and k; others are ignored. Each class becomes
# one operation. CKGEN names the program, ARCH the targets and TYPE the element type.
set -eu

if [ $# -eq 0 ] || [ ! -r "$1" ]; then
    echo "usage: $0 SHAPES.csv [CLASS...] [flags of ckgen bench]" >&2
    exit 2
fi
table=$1
shift
classes=
while [ $# -gt 0 ] && [ "${1#-}" = "$1" ]; do
    classes="$classes $1"
    shift
done

folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
{
    printf '[library]\nname = bench\narch = %s\n' "${ARCH:-gfx908, gfx90a, gfx942, gfx950, sm_90a}"
    printf '[defaults]\ntype = %s\n' "${TYPE:-bf16}"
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

"${CKGEN:-$(dirname "$0")/../../build/ckgen}" bench "$folder/bench.ini" "$@"
