#!/usr/bin/env bash
# Boot the guest in the folder $1, run the rest as a command in /project there, and power off.
# The guest has one emulated CPU and no network. It sees this checkout read-only, it can write to
# $1/out as /out, and it forgets all changes to its disk.
set -euo pipefail
project=$(cd "$(dirname "$0")/../.." && pwd)
cd "$1"
shift
mkdir -p out
rm -f out/status
: >out/log
echo "cd /project && ${*@Q}" >out/job.sh

tail --follow --pid $$ out/log &
qemu-system-x86_64 -accel tcg -cpu max -smp 1 -m 2G -nic none -display none -no-reboot \
    -serial file:out/console -kernel kernel -initrd initrd \
    -append "root=/dev/vda rw console=ttyS0 panic=-1 mitigations=off" \
    -drive file=disk,format=raw,if=virtio,snapshot=on \
    -virtfs "local,path=${project//,/,,},mount_tag=project,security_model=none,readonly=on" \
    -virtfs local,path=out,mount_tag=out,security_model=none
sleep 1 # for the log's last lines
exit "$(cat out/status)"
