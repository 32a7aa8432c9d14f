#!/usr/bin/env bash
# Usage: scripts/install.sh PREFIX
# Puts bin/huginn there, with its shell completions and its manual.
set -euo pipefail
cd "$(dirname "$0")/.."

prefix=$1
zsh=site-functions
[[ $prefix != */usr ]] || zsh=vendor-completions
install -D -m 755 bin/huginn "$prefix/bin/huginn"
for pair in bash:bash-completion/completions/huginn "zsh:zsh/$zsh/_huginn" fish:fish/vendor_completions.d/huginn.fish; do
	bin/huginn completion "${pair%%:*}" | install -D -m 644 /dev/stdin "$prefix/share/${pair#*:}"
done
# The manual keeps its layout, so that its links hold.
for file in README.md LICENSE app.yml docs/*.md docs/*/*.md deploy/{compose.yml,huginn.service} internal/model/profiles.yml; do
	install -D -m 644 "$file" "$prefix/share/doc/huginn/$file"
done
install -m 644 LICENSE "$prefix/share/doc/huginn/copyright"
