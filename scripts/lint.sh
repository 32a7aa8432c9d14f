#!/usr/bin/env bash
# Runs every linter, and fails if any does. `make lint` installs them and puts them on PATH.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

status=0
run() {
	echo "$*"
	"$@" || status=1
}

# sources lists the project's own files that match, without tests and the samples that they use.
sources() {
	find . \( -name '.?*' -o -name testdata \) -prune -o -name "$1" ! -name 'test_*' -print | sort
}

run golangci-lint run ./...

mapfile -t shell < <(sources '*.sh')
run shellcheck --external-sources .ci/run deploy/debian/{postinst,prerm} "${shell[@]}"

# actionlint reads action.yml through the workflow that uses it, but not its steps. So those are also linted as a job.
action_as_workflow() {
	echo 'on: {workflow_call: {inputs: {accept: {type: string}, no-harm: {type: string}, token: {type: string}}}}'
	printf 'jobs:\n action:\n  runs-on: ubuntu-latest\n'
	sed -n '/^  steps:/,$p' action.yml
}
run actionlint .github/workflows/*.yml
run actionlint -stdin-filename action-steps.yml - < <(action_as_workflow)

run helm lint --quiet --strict deploy/chart --values deploy/testdata/values.yaml

while read -r file; do
	run ruff check --quiet --no-cache "$file"
	run ruff format --quiet --no-cache --diff --line-length 140 "$file"
	# One at a time, since these are programs and not one package. The machine's Python has pytest's types.
	run mypy --strict --no-error-summary --cache-dir .tools/mypy-cache --python-executable python3 "$file"
done < <(sources '*.py')

mapfile -t plugins < <(sources '*_*.cjs')
run .tools/node_modules/.bin/tsc --noEmit --allowJs --checkJs --strict --skipLibCheck --target es2017 --module node16 \
	--typeRoots .tools/node_modules/@types --types node "${plugins[@]}"

web=internal/ui/console/web
run .tools/node_modules/.bin/tsc --noEmit --allowJs --checkJs --strict --skipLibCheck --target es2023 --module es2022 --typeRoots "$web" "$web"/*.{js,ts}
NODE_PATH=$PWD/.tools/node_modules run eslint --config scripts/tools/eslint.config.cjs "$web"/*.js
run prettier --check --log-level warn --print-width 160 "$web"/*.{js,css,html}

exit "$status"
