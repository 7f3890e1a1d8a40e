#!/usr/bin/env bash
#SBATCH --job-name=ckgen-merge
#SBATCH --output=merge.log
# Runs however the shards ended, and fails if one failed or left no report.
exec ckgen merge shard-*.json --json report.json --junit report.xml --html report.html
