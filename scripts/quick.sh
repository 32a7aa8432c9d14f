#!/bin/sh
# Runs the tests of the packages that need no database, service, browser or whole proof.
set -eu
heavy='/(pgtest|servetest|browsertest|provertest)( |$)|/internal/(tool|check/testrun|project/setup|store/cluster):'
packages=$(go list -f '{{.ImportPath}}: {{join .TestImports " "}} {{join .XTestImports " "}}' ./... |
	grep -Ev "$heavy" | cut -d: -f1)
# shellcheck disable=SC2086 # one word for each package
exec go run ./scripts/gotest $packages
