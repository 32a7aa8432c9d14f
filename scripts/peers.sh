#!/usr/bin/env bash
# Installs what `make bench` compares Huginn with into .tools/peers. It is silent when they are there.
# Each part records its pins last, so an interrupted one runs again.
set -euo pipefail
cd "$(dirname "$0")/.."

readonly pins=bench/peers dir=.tools/peers
mkdir -p "$dir"

if ! cmp -s "$pins/package.json" "$dir/node_modules/.installed"; then
	echo "Installing into $dir with npm: the packages in $pins/package.json"
	cp "$pins/package.json" "$dir/"
	(cd "$dir" && npm install --loglevel=error --no-package-lock --ignore-scripts --no-audit --no-fund)
	cp "$pins/package.json" "$dir/node_modules/.installed"
fi

if ! cmp -s "$pins/requirements.txt" "$dir/python/installed"; then
	echo "Installing into $dir with pip: $(xargs <"$pins/requirements.txt")"
	python3 -m venv --clear "$dir/python"
	"$dir/python/bin/pip" install --quiet --disable-pip-version-check --requirement "$pins/requirements.txt"
	cp "$pins/requirements.txt" "$dir/python/installed"
fi
