#!/usr/bin/env bash
# Usage: overlay_host.sh EMPTY_DIRECTORY PACKAGES CHECKOUT BUILD, in new mount, pid and network
# namespaces. Makes a copy of this machine whose changes stay in memory, with PACKAGES as /packages
# and without the checkout. Prints its own pid, and lasts until its input ends.
set -eu
scratch=$1 packages=$2
shift 2
read -r pid _ </proc/self/stat

mount -t tmpfs tmpfs "$scratch"
cd "$scratch"
mkdir upper work root
mount -t overlay overlay -o lowerdir=/,upperdir=upper,workdir=work root
mount -t proc proc root/proc
for emptied in /dev /run /tmp "$@"; do
  [[ ! -d root$emptied ]] || mount -t tmpfs tmpfs "root$emptied"
done
cp -a /dev/{null,zero,random,urandom,fd,stdin,stdout,stderr} root/dev
install -D -t root/packages -m 644 "$packages"/*.deb "$packages"/*.tar.gz
# Container images leave out documentation by these.
rm -f root/etc/dpkg/dpkg.cfg.d/*
ip link set lo up

exec chroot root bash -c "echo $pid; read -r"
