#!/usr/bin/env bash
# Usage: scripts/install.sh PREFIX
# Puts bin/huginn there, with its shell completions and its manual.
set -euo pipefail
cd "$(dirname "$0")/.."

prefix=$1
install -D -m 755 bin/huginn "$prefix/bin/huginn"
for pair in bash:bash-completion/completions/huginn zsh:zsh/vendor-completions/_huginn fish:fish/vendor_completions.d/huginn.fish; do
	bin/huginn completion "${pair%%:*}" | install -D -m 644 /dev/stdin "$prefix/share/${pair#*:}"
done
install -D -m 644 -t "$prefix/share/doc/huginn" README.md deploy/huginn.service
install -D -m 644 -t "$prefix/share/doc/huginn/docs" docs/*.*
install -m 644 LICENSE "$prefix/share/doc/huginn/copyright"
