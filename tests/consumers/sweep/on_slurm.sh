#!/usr/bin/env bash
# Tries submit.sh in the working folder: a whole sweep, and then one that loses a shard.
set -euo pipefail

wait_for() {
    while [[ $(squeue --noheader --jobs "$1") ]]; do
        sleep 0.3
    done
    scontrol show job "$1" | grep "JobState=$2"
}

wait_for "$(./submit.sh matrix.ini 3 'my reports')" COMPLETED
cat 'my reports/merge.log'
grep -q 'tests="8" failures="0" errors="0" skipped="2"' 'my reports/report.xml'

merge=$(./submit.sh matrix.ini 3 'my reports' --hold)
array=$(squeue --noheader --name ckgen-shard --format %F | head -n 1)
scancel "${array}_2"
scontrol release "${array}_1,${array}_3"
wait_for "$merge" FAILED
grep 'shard 2/3 is missing' 'my reports/merge.log'
[[ ! -e 'my reports/report.json' ]]
