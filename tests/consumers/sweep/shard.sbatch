#!/usr/bin/env bash
#SBATCH --job-name=ckgen-shard
#SBATCH --output=shard-%a.log
#SBATCH --open-mode=append
#SBATCH --requeue
# One shard of submit.sh's array. After preemption, the journal lets it go on where it stopped.
shard=$SLURM_ARRAY_TASK_ID
exec ckgen verify "$1" --shard "$shard/$2" -j "$SLURM_CPUS_ON_NODE" \
    --journal "shard-$shard.journal" --json "shard-$shard.json"
