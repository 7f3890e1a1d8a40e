#!/usr/bin/env bash
# Runs the checks that need an H100 or H200, which the tests cannot. It needs gcc, Meson and nvcc,
# and for the steps pytorch, eager and tokens a python3 with PyTorch, transformers and ml_dtypes.
#
#   tests/on_hopper.sh LOGS [STEP...]
#
# Each step leaves its output in the folder LOGS, and gets one line here. All run unless some are named.
set -uo pipefail

if (($# == 0)); then
    echo "usage: $0 LOGS [configs|repeats|draws|pytorch|eager|tokens|survey|launch|speed|weights|layers|training]..." >&2
    exit 2
fi
mkdir -p "$1" && logs=$(realpath "$1") && shift || exit 2
cd "$(dirname "$0")/.." || exit 2
ckgen=$PWD/build/ckgen
status=0

run() {
    local name=$1 verdict=passed
    shift
    SECONDS=0
    "$@" >"$logs/$name.log" 2>&1 || { verdict="FAILED with status $?" && status=1; }
    echo "$name $verdict, after $SECONDS s: $(tail -n 1 "$logs/$name.log")"
}

step_configs() {
    local config name
    for config in configs/*.ini; do
        name=$(basename "$config" .ini)
        run "$name" "$ckgen" verify "$config" --arch sm_90a --json "$logs/$name.json"
    done
}

step_repeats() {
    local verify=("$ckgen" verify tests/runtime/repeats.ini --arch sm_90a)
    run reductions "${verify[@]}"
    run repeats "${verify[@]}" --shape 32x512x7168 --with repeats=1000
}

step_draws() {
    run draws tests/kernels/property.py --arch sm_80,sm_90a --seed "${SEED:-1}" \
        --count "${DRAWS:-60}" --keep "$logs/draws"
}

step_pytorch() {
    local name
    for name in calls torch backward package checkpoints models; do
        run "python_$name" tests/python/run.sh -m unittest -v "test_$name"
    done
}

step_eager() {
    run eager tests/python/run.sh bench_eager.py
}

step_tokens() {
    run llama_tokens tests/python/run.sh bench_tokens.py llama
    run qwen3_tokens tests/python/run.sh bench_tokens.py qwen3_moe
    run llama_int4_tokens tests/python/run.sh bench_tokens.py llama --quantize int4
}

step_survey() {
    run survey "$ckgen" survey -o "$logs/survey.json"
}

step_launch() {
    run launch build/bench_driver tests/bench/driver.ini
}

step_speed() {
    local bench=("$ckgen" bench tests/bench/models.ini --arch sm_90a)
    run forward "${bench[@]}" --op mistral_small,llama_70b,qwen3_32b --draws 108 \
        --json "$logs/forward.json"
    run backward "${bench[@]}" --op input_gradient,weight_gradient --draws 16 \
        --json "$logs/backward.json"
    run batched "${bench[@]}" --op batched --draws 30 --json "$logs/batched.json"
    run epilogue "${bench[@]}" --op plain,fused --draws 64 --json "$logs/epilogue.json"
    tests/bench/compare.py "$logs/epilogue.json" plain fused || status=1
}

step_weights() {
    local op ops=(int4 int4_preshuffled mxfp4 nvfp4 fp8_weights int8_weights w4a8 fp8_channel fp8_block
        bf16_preshuffled)
    run weights "$ckgen" bench tests/bench/weights.ini --arch sm_90a --draws 264 \
        --op "$(IFS=, && echo "bf16,${ops[*]}")" --json "$logs/weights.json"
    for op in "${ops[@]}"; do
        tests/bench/compare.py "$logs/weights.json" bf16 "$op" || status=1
    done
}

step_layers() {
    local model
    for model in deepseek_v3 qwen3_moe mixtral gpt_oss; do
        run "layer_$model" "$ckgen" bench "configs/$model.ini" --arch sm_90a --op experts --draws 24 \
            --json "$logs/layer_$model.json"
    done
}

step_training() {
    run training "$ckgen" bench configs/training.ini --arch sm_90a --draws 16 --json "$logs/training.json"
}

steps=("$@")
((${#steps[@]})) || steps=(configs repeats draws pytorch eager tokens survey launch speed weights layers training)
for step in "${steps[@]}"; do
    declare -F "step_$step" >/dev/null || { echo "$0: there is no step '$step'" >&2 && exit 2; }
done
[[ -f build/build.ninja ]] || run setup meson setup build
run build ninja -C build ckgen bench_driver python
((status == 0)) || exit 3
for step in "${steps[@]}"; do
    "step_$step"
done
((status == 0))
