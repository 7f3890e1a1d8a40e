#!/bin/sh
# unwitnessed.sh BUILD: runs every outside witness, and lists the opcodes that none of them executed.
# CKGEN_AITER and CKGEN_TENSILE are as for test_outside.
set -eu
tests=${1:?usage: unwitnessed.sh BUILD}/tests/witness
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
touch "$logs/amd"

CKSIM_OPCODE_LOG=$logs/amd "$tests/test_outside" >&2
CKSIM_OPCODE_LOG=$logs/clang "$tests/test_cases" >&2
CKSIM_OPCODE_LOG=$logs/clang "$tests/test_program" >&2

ran() {
    awk '$1 { print $2 }' "$@" | sort -u
}
cut -d ' ' -f 2 "$logs"/* | sort -u >"$logs/known"
echo "$(wc -l <"$logs/known") opcodes: AMD's kernels ran $(ran "$logs/amd" | wc -l)," \
    "clang's $(ran "$logs/clang" | wc -l), and neither ran these:"
ran "$logs/amd" "$logs/clang" | comm -23 "$logs/known" -
