#!/bin/sh
# Installs the toolchains on Debian 13, and adds the user that Huginn runs as.
set -eu
cd "$(dirname "$0")/../../scripts/tools"

# Debian's security updates replace versions, so none is pinned.
apt-get update
DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
	bubblewrap ca-certificates curl git postgresql tini \
	build-essential cargo cmake default-jdk-headless maven nodejs npm pkg-config \
	python3-dev python3-pytest python3-venv rust-analyzer rust-clippy rust-src rustfmt
rm -rf /var/lib/apt/lists/*

for package in pyright typescript typescript-language-server; do
	version=$(node --print "require('./package.json').dependencies['$package']")
	npm install --global --ignore-scripts "$package@$version"
done
npm cache clean --force

# Python's debugger is kept out of the projects' way.
python3 -m venv /opt/debugpy
/opt/debugpy/bin/pip install --no-cache-dir --constraint requirements.txt debugpy
ln -s /opt/debugpy/bin/debugpy-adapter /usr/local/bin/

useradd --uid 10001 --create-home --home-dir /var/lib/huginn huginn
install -d -o huginn -g huginn -m 700 /var/lib/huginn/.config /var/lib/huginn/.config/huginn /data
