#!/usr/bin/env bash
# Packs bin/huginn into dist/, as a tarball and a .deb.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

# Debian sorts ~ before a release, as Go does -.
version=$(bin/huginn version | cut -d ' ' -f 2 | sed 's/^v//; s/^devel$/0.0.0/; y/-/~/')
architecture=$(dpkg --print-architecture)
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
chmod 755 "$root"
rm -rf dist
mkdir dist

scripts/install.sh "$root/usr"
strip "$root/usr/bin/huginn"
tar --create --gzip --owner 0 --group 0 --file "dist/huginn_${version}_linux_$architecture.tar.gz" --directory "$root" --transform 's/^usr/huginn/' usr

install -D -m 644 -t "$root/lib/systemd/system" deploy/huginn.service
size=$(du -sk "$root" | cut -f 1)
libc=$(objdump -T bin/huginn | grep -o 'GLIBC_[0-9.]*' | cut -d _ -f 2 | sort -V | tail -n 1)
install -D -m 755 -t "$root/DEBIAN" deploy/debian/{postinst,prerm}
sed "s/@VERSION@/$version/; s/@ARCHITECTURE@/$architecture/; s/@SIZE@/$size/; s/@LIBC@/$libc/" deploy/debian/control >"$root/DEBIAN/control"
dpkg-deb --root-owner-group -Z gzip --build "$root" dist >/dev/null
ls dist/*
