#!/usr/bin/env bash
# Build, in the folder $1, a Debian guest with Docker, Podman and what this package needs.
# Run it as root, with mmdebstrap and e2fsprogs installed. It starts no engine on this machine.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1"
cd "$1"
root=$(mktemp --directory "$PWD/root.XXXXXX")
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"

mmdebstrap --variant=apt --dpkgopt=force-unsafe-io \
    --include=linux-image-amd64,systemd-sysv,udev,dbus,dbus-user-session,libpam-systemd,procps \
    --include=docker.io,apparmor,podman,crun,uidmap,slirp4netns,fuse-overlayfs,iptables \
    --include=busybox-static,python3 \
    bookworm "$root"

sed -n '/^install_requires/,/^$/s/^ \+//p' "$here/../../setup.cfg" >requirements.txt
"${PYTHON:-python3}" -m pip install --quiet --requirement requirements.txt cwltool pytest \
    --target "$root"/usr/local/lib/python3.11/dist-packages \
    --python-version 3.11 --only-binary :all: --no-compile
chroot "$root" python3 -m compileall -q -x /tests/ /usr/local/lib/python3.11 || true # only for speed

chroot "$root" useradd --create-home --groups docker user
mkdir -p "$root"/project "$root"/out "$root"/var/lib/systemd/linger
touch "$root"/var/lib/systemd/linger/user
echo guest >"$root"/etc/hostname
echo "127.0.0.1 localhost guest" >"$root"/etc/hosts
cat >"$root"/etc/fstab <<END
/dev/vda / ext4 defaults 0 0
project /project 9p trans=virtio,ro,msize=512000,cache=mmap 0 0
out /out 9p trans=virtio,msize=512000 0 0
END
cp "$here/job.service" "$root"/etc/systemd/system/
chroot "$root" systemctl enable job.service

cp "$root"/boot/vmlinuz-* kernel
cp "$root"/boot/initrd.img-* initrd
mke2fs -q -F -t ext4 -d "$root" disk.new 6G
mv disk.new disk
