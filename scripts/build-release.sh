#!/usr/bin/env bash
# Builds the released commit from this clone's history, unless that is done, and prints the binary's path.
# The test of upgrades starts from it, and `make bench` compares a fix's tokens with it.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly release=a3b2c1b
readonly binary=$PWD/.tools/peers/huginn-$release

if [[ ! -x $binary ]]; then
	if ! git cat-file -e "$release^{commit}" 2>/dev/null; then
		echo "This needs the commit $release. In a shallow clone, run: git fetch --unshallow" >&2
		exit 1
	fi
	echo "Building the commit $release" >&2
	source=$(mktemp -d)
	trap 'rm -rf "$source"' EXIT
	mkdir -p .tools/peers
	git archive --output "$binary.tar" "$release"
	tar -xf "$binary.tar" -C "$source"
	go build -C "$source" -buildvcs=false -o "$binary" ./cmd/huginn
fi
echo "$binary"
