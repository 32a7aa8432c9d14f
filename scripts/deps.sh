#!/usr/bin/env bash
# Usage: scripts/deps.sh {build|demo|service|test|chart|bench|lint|dist-amd64|dist-arm64}...
# Installs what those targets need and the machine lacks: Debian packages, then pinned tools in .tools/.
# It says so first, and is silent when nothing is missing.
set -euo pipefail
cd "$(dirname "$0")/.."

# shellcheck source=scripts/tools/versions.env
source scripts/tools/versions.env

fail() {
	echo "deps: $*" >&2
	exit 1
}

check_go() {
	local found
	found=$(go env GOVERSION 2>/dev/null) || found=none
	if [[ $found != go* ]] || ! printf '%s\n' "go$go_version" "$found" | sort -C -V; then
		fail "Go $go_version or later is needed on PATH (found: $found); get it from https://go.dev/dl"
	fi
}

# has tells whether the machine has what a Debian package provides, wherever it came from.
has() {
	case $1 in
	bubblewrap) command -v bwrap ;;
	libc6-dev) gcc -E -include stdlib.h - </dev/null ;;
	gcc-x86-64-linux-gnu) command -v x86_64-linux-gnu-gcc ;;
	gcc-aarch64-linux-gnu) command -v aarch64-linux-gnu-gcc ;;
	libc6-dev-*-cross) dpkg --status "$1" ;;
	postgresql) command -v postgres || compgen -G '/usr/lib/postgresql/*/bin/postgres' || test -x "$(pg_config --bindir)/postgres" ;;
	python3-pytest) python3 -c 'import pytest' ;;
	python3-venv) python3 -c 'import ensurepip' ;;
	nats-server | pgbouncer) command -v "$1" || test -x "/usr/sbin/$1" ;;
	universal-ctags) [[ $(ctags --version) == Universal* ]] ;;
	nodejs) command -v node ;;
	default-jdk-headless) command -v javac ;;
	maven) command -v mvn ;;
	ninja-build) command -v ninja ;;
	libgtest-dev) test -f /usr/src/googletest/CMakeLists.txt ;;
	rustfmt) cargo fmt --version ;;
	rust-clippy) cargo clippy --version ;;
	rust-analyzer) rust-analyzer --version ;;
	rust-src) test -d "$(rustc --print sysroot)/lib/rustlib/src/rust/library" ;;
	*) command -v "$1" ;;
	esac >/dev/null 2>&1
}

missing() {
	local package
	for package in $(printf '%s\n' "$@" | sort -u); do
		has "$package" || echo "$package"
	done
}

install_packages() {
	local lacking sudo=()
	if [[ " $* " == *" cargo "* ]] && has rustup && [[ $(missing rustfmt rust-clippy rust-analyzer rust-src) ]]; then
		echo "Installing with rustup: rustfmt clippy rust-analyzer rust-src"
		rustup component add rustfmt clippy rust-analyzer rust-src
	fi
	mapfile -t lacking < <(missing "$@")
	((${#lacking[@]})) || return 0
	has apt-get || fail "install what these Debian packages provide, and try again: ${lacking[*]}"
	if ((EUID != 0)); then
		has sudo || fail "run this as root, and try again: apt-get install ${lacking[*]}"
		sudo=(sudo)
	fi
	echo "Installing with ${sudo[*]:+sudo }apt-get: ${lacking[*]}"
	# One broken source fails the update, though the others may have all that is needed.
	"${sudo[@]}" apt-get -qq update || true
	"${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends "${lacking[@]}"
	mapfile -t lacking < <(missing "${lacking[@]}")
	((${#lacking[@]} == 0)) ||
		fail "installed, but hidden by another Python or Rust earlier on PATH; add them to that one: ${lacking[*]}"
}

# link puts programs on .tools/bin. They are links, since the sandbox follows those to the rest of an installation.
link() {
	local folder=$1 program
	shift
	for program; do
		ln -sfn "../$folder/$program" ".tools/bin/$program"
	done
}

# Each installer records its pins last, so an interrupted one runs again.
python_tools() {
	cmp -s scripts/tools/requirements.txt .tools/python/installed && .tools/bin/black --version >/dev/null 2>&1 && return
	echo "Installing into .tools with pip: $(xargs <scripts/tools/requirements.txt)"
	python3 -m venv --clear .tools/python
	.tools/python/bin/pip install --quiet --disable-pip-version-check --requirement scripts/tools/requirements.txt
	link python/bin black debugpy-adapter django-admin mypy ruff
	cp scripts/tools/requirements.txt .tools/python/installed
}

node_tools() {
	cmp -s scripts/tools/package.json .tools/node_modules/.installed && return
	echo "Installing into .tools with npm: the packages in scripts/tools/package.json"
	cp scripts/tools/package.json .tools/
	(cd .tools && npm install --loglevel=error --no-package-lock --ignore-scripts --no-audit --no-fund)
	rm -f .tools/node_modules/@octokit/openapi/generated/*.deref.json # 350 MB that nothing reads
	link node_modules/.bin ava eslint jest mocha prettier pyright-langserver tap typescript-language-server vitest
	link node_modules/.bin mcp-server-everything mcp-server-filesystem
	cp scripts/tools/package.json .tools/node_modules/.installed
}

# go_programs FOLDER "PINS" "MODULES" installs conda-forge's builds, which take seconds, or else compiles, which takes minutes.
go_programs() {
	local folder=.tools/$1 pins modules module
	read -ra pins <<<"$2"
	read -ra modules <<<"$3"
	[[ $(cat "$folder/installed" 2>/dev/null) == "${pins[*]}" ]] && return
	rm -rf "$folder"
	if has micromamba; then
		echo "Installing into .tools with micromamba: ${pins[*]}"
		# Two at once would wait for the same cache.
		flock .tools/micromamba.lock micromamba create --quiet --yes --prefix "$PWD/$folder" --override-channels --channel conda-forge "${pins[@]}" ||
			rm -rf "$folder"
	fi
	if [[ ! -d $folder ]]; then
		((${#modules[@]})) || fail "micromamba could not install ${pins[*]}; put it on PATH, and try again"
		echo "Installing into .tools with go: ${pins[*]} (a few minutes, the first time)"
		for module in "${modules[@]}"; do
			GOBIN=$PWD/$folder/bin go install "$module" 2>&1 | sed '/^go: downloading /d'
		done
	fi
	echo "${pins[*]}" >"$folder/installed"
}

linters() {
	go_programs lint "golangci-lint=$golangci_version actionlint=$actionlint_version" \
		"github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$golangci_version github.com/rhysd/actionlint/cmd/actionlint@v$actionlint_version"
	link lint/bin golangci-lint actionlint
}

go_tools() {
	go_programs go "gopls=$gopls_version delve=$delve_version" \
		"golang.org/x/tools/gopls@v$gopls_version github.com/go-delve/delve/cmd/dlv@v$delve_version"
	link go/bin dlv gopls
}

helm_tool() {
	go_programs helm "kubernetes-helm=$helm_version" "helm.sh/helm/v4/cmd/helm@v$helm_version"
	link helm/bin helm
}

kubernetes_tools() {
	go_programs kubernetes "kubernetes-server=$kubernetes_version kubernetes-client=$kubernetes_version etcd=$etcd_version" ""
	link kubernetes/bin etcd kube-apiserver kubectl
}

install_tools() {
	local installer job jobs=() failed=0
	for installer in $(printf '%s\n' "$@" | sort -u); do
		mkdir -p .tools/bin
		"$installer" &
		jobs+=($!)
	done
	for job in "${jobs[@]}"; do
		wait "$job" || failed=1
	done
	((failed == 0)) || fail "a tool could not be installed; its error is above"
}

packages=(gcc libc6-dev)
tools=()
for target; do
	case $target in
	build) ;;
	dist-amd64) [[ $(uname -m) == x86_64 ]] || packages+=(gcc-x86-64-linux-gnu libc6-dev-amd64-cross) ;;
	dist-arm64) [[ $(uname -m) == aarch64 ]] || packages+=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross) ;;
	chart) tools+=(helm_tool kubernetes_tools) ;;
	bench) packages+=(universal-ctags) ;;
	demo) packages+=(git postgresql bubblewrap python3 python3-pytest python3-venv) ;;
	service) # the service between the stand-ins, which are checked against GitHub's descriptions
		packages+=(git postgresql bubblewrap python3 python3-pytest python3-venv nodejs npm)
		tools+=(node_tools)
		;;
	test)
		packages+=(git postgresql bubblewrap python3 python3-pytest python3-venv nodejs npm cargo rustfmt rust-clippy chromium nats-server jq pgbouncer)
		packages+=(default-jdk-headless maven)
		packages+=(cmake ninja-build g++ make libgtest-dev)
		# Debian has it from 13 on.
		if has rustup || apt-cache show rust-analyzer >/dev/null 2>&1; then packages+=(rust-analyzer rust-src); fi
		has micromamba || fail "the tests need micromamba on PATH; see https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
		tools+=(python_tools node_tools go_tools)
		;;
	lint)
		packages+=(shellcheck python3 python3-pytest python3-venv nodejs npm)
		tools+=(python_tools node_tools linters helm_tool)
		;;
	*) fail "unknown target $target; use build, demo, service, test, chart, bench, lint, dist-amd64 or dist-arm64" ;;
	esac
done

check_go
install_packages "${packages[@]}"
install_tools "${tools[@]}"
