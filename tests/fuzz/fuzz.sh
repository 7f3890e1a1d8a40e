#!/usr/bin/env bash
# usage: fuzz.sh BUILD SECONDS [NAME...]
# Fuzzes each reader for SECONDS of processor time. What it learns stays in BUILD/corpus, and an
# input that fails lands in BUILD/found. Once the fault is mended, move that to cases/NAME.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$1 seconds=$2
shift 2
(($#)) || set -- config expression import json npy object template

# Code objects are compiled, so that none need be kept.
seed_objects() {
    local compile=(clang-22 -x hip --offload-arch=gfx942 --cuda-device-only -nogpulib -nogpuinc -O2)
    "${compile[@]}" "$here/object.hip" -o "$1/bundle"
    "${compile[@]}" --no-gpu-bundle-output "$here/object.hip" -o "$1/bare"
}

# libFuzzer counts time by the clock, so on a busy machine it is run until it has had its due.
fuzz() {
    local name=$1 used=0 corpus=$build/corpus/$1 log=$build/$1.log TIMEFORMAT='%0U + %0S' took
    mkdir -p "$corpus" "$build/found"
    case $name in
    config) cp "$here"/../../configs/*.ini "$corpus" ;;
    object) seed_objects "$corpus" ;;
    esac
    while ((used < seconds)); do
        took=$({ time "$build/tests/fuzz/fuzz_$name" -max_total_time=$((seconds - used + 10)) \
            -timeout=300 -print_final_stats=1 -artifact_prefix="$build/found/$name-" \
            "$corpus" "$here/cases/$name" >"$log" 2>&1; } 2>&1) || {
            tail -n 50 "$log"
            echo "$name: FAILED after $((used + took)) s; see $log"
            return 1
        }
        used=$((used + took))
        echo "$name: $used s; $(grep DONE "$log")"
    done
}

status=0
for name; do
    fuzz "$name" || status=1
done
exit $status
