#!/usr/bin/env bash
# usage: submit.sh CONFIG SHARDS FOLDER [OPTION...]
# Submits a sweep to Slurm, as a job array and a merge that waits for it, and prints the merge's job
# id. The options go to the array's sbatch: --gpus=1, say. Every node must see CONFIG and FOLDER, and
# have ckgen on its PATH. The reports land in FOLDER.
set -euo pipefail
here=$(dirname "$(realpath "$0")")
config=$(realpath "$1") shards=$2
mkdir -p "$3"
folder=$(realpath "$3")
shift 3

# An old report must not stand in for a shard that dies.
rm -f "$folder"/shard-*.json "$folder"/report.{json,xml,html}
array=$(sbatch --parsable --chdir="$folder" --array="1-$shards" "$@" \
    "$here/shard.sbatch" "$config" "$shards")
sbatch --parsable --chdir="$folder" --dependency="afterany:${array%%;*}" "$here/merge.sbatch"
