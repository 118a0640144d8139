#!/usr/bin/env bash
# Starts a one-node Slurm on loopback, in a folder of its own, and renders the koi by the job array of docs/farms.md.
# One task is killed and run again, and the files must equal a single run's.
# Needs Debian's slurm-wlm and munge, and shellvox on the PATH. Its two GPUs are only names, and the CPU renders.
set -euo pipefail
page=$(realpath "$(dirname "$0")/../docs/farms.md")
work=$(mktemp -d)
PATH=$PATH:/usr/sbin
export SLURM_CONF=$work/slurm.conf
daemons=()
finish() {
    local code=$?
    [ $code -eq 0 ] || tail -n 20 "$work"/*.log "$work"/*.out || true
    scancel --user "$(id -un)" 2>/dev/null || true
    kill "${daemons[@]}" 2>/dev/null || true
    wait
    rm -rf "$work"
}
trap finish EXIT
cd "$work"

# Repeats a command until it succeeds, for two minutes at most.
await() {
    local end=$((SECONDS + 120))
    until "$@"; do
        [ $SECONDS -lt $end ] || { echo "gave up waiting for: $*" >&2 && return 1; }
        sleep 0.1
    done
}
is_idle() { [ "$(sinfo --noheader --format %T 2>/dev/null)" = idle ]; }
is_done() { [ -z "$(squeue --noheader)" ]; }

port=${SLURM_TEST_PORT:-16817}
cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$work/munge.socket
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=node NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=2 Gres=gpu:2
PartitionName=all Nodes=node Default=YES
END
printf 'Name=gpu File=%s\n' /dev/null /dev/zero >gres.conf
mkdir state spool
(umask 077 && head -c 64 /dev/urandom >munge.key)
munged --foreground --force --socket "$work/munge.socket" --key-file "$work/munge.key" --pid-file "$work/munge.pid" \
    --seed-file "$work/munge.seed" >munged.log 2>&1 &
daemons+=($!)
await test -S munge.socket
slurmctld -D >slurmctld.log 2>&1 &
daemons+=($!)
slurmd -D -N node >slurmd.log 2>&1 &
daemons+=($!)
await is_idle

awk '/^```/ { inside = ($0 == "```sbatch"); next } inside' "$page" >render.sbatch
job=(builtin:koi --resolution 128 --size 320x180 --samples 4 --shutter 0.5 --backend cpu)
id=$(sbatch --parsable render.sbatch "${job[@]}" -o 'farm/koi.##.png')
await test -e farm/koi.25.png
scancel "${id}_3"
await is_done
grep 'stopped by SIGTERM' "slurm-${id}_3.out"
test ! -e farm/koi.35.png

sbatch --array=3 render.sbatch "${job[@]}" -o 'farm/koi.##.png'
await is_done
shellvox render "${job[@]}" -o 'single/koi.##.png' >/dev/null 2>&1
diff --recursive single farm
echo "The farm's $(find farm -type f | wc -l) files equal a single run's."
