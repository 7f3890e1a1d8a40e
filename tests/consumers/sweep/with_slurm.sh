#!/usr/bin/env bash
# usage: with_slurm.sh COMMAND...
# Runs a command beside a Slurm of one node, which lives in a temporary folder and ends with it. It
# has a network of its own, with only a loopback, so nothing else can reach it. Exits 77 where that
# cannot be had.
set -euo pipefail
PATH=$PATH:/usr/sbin
if [[ ${1-} != --inside ]]; then
    if ((EUID != 0)) || ! command -v slurmctld >/dev/null || ! unshare --net true; then
        echo "skipped: this needs Slurm, root, and a network namespace"
        exit 77
    fi
    exec unshare --net "$0" --inside "$@"
fi
shift
ip link set lo up
ip address add 127.0.0.2/8 dev lo # with 127.0.0.1 alone, glibc tells Slurm that there is no IPv4
home=$(mktemp -d)
daemons=()
stop() {
    local status=$?
    ((status == 0)) || tail -n 20 "$home"/*.log
    kill "${daemons[@]}" || true
    wait
    rm -rf "$home"
}
trap stop EXIT

export SLURM_CONF=$home/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$home/munge.socket
StateSaveLocation=$home
SlurmdSpoolDir=$home/spool
SlurmctldPidFile=$home/slurmctld.pid
SlurmdPidFile=$home/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
MessageTimeout=5
MailProg=/bin/true
NodeName=node NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=2
PartitionName=all Nodes=node Default=YES
END
mungekey --create --keyfile="$home/munge.key"
munged --foreground --force --key-file="$home/munge.key" --socket="$home/munge.socket" \
    --pid-file="$home/munge.pid" --seed-file="$home/munge.seed" >"$home/munge.log" 2>&1 &
daemons+=($!)
for _ in {1..100}; do
    [[ -S $home/munge.socket ]] || sleep 0.1
done
slurmctld -D >"$home/slurmctld.log" 2>&1 &
daemons+=($!)
slurmd -D -N node >"$home/slurmd.log" 2>&1 &
daemons+=($!)
until [[ $(sinfo --noheader --format=%T 2>/dev/null) == idle ]]; do
    ((SECONDS < 90))
    for daemon in "${daemons[@]}"; do
        kill -0 "$daemon"
    done
    sleep 0.3
done
"$@"
