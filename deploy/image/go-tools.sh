#!/bin/sh
# Usage: deploy/image/go-tools.sh FOLDER
# Builds Go's language server and debugger into the folder.
set -eu
cd "$(dirname "$0")/../.."
# shellcheck source=scripts/tools/versions.env
. scripts/tools/versions.env

export GOBIN="$1" GOTOOLCHAIN=local
go install "golang.org/x/tools/gopls@v$gopls_version"
go install "github.com/go-delve/delve/cmd/dlv@v$delve_version"
