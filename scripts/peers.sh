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

# python_peer installs a list of requirements into a virtual environment of its own, since the peers' pins conflict.
python_peer() {
	local list=$pins/$1 environment=$dir/$2
	if cmp -s "$list" "$environment/installed"; then return; fi
	echo "Installing into $dir with pip: $(xargs <"$list")"
	python3 -m venv --clear "$environment"
	"$environment/bin/pip" install --quiet --disable-pip-version-check --requirement "$list"
	cp "$list" "$environment/installed"
}

python_peer requirements.txt python
python_peer aider.txt aider

scripts/build-release.sh >/dev/null
