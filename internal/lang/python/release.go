package python

import (
	"path"
	"regexp"

	"github.com/huginn-bot/huginn/internal/lang"
)

var modelsFile = regexp.MustCompile(`(^|/)models(/.+)?\.py$`)

// releaseChecks asks Django whether changed models lack a migration. Tests on SQLite often pass without one.
func releaseChecks(tree *lang.Tree, edits []lang.Edit) (steps []lang.Step) {
	for _, edit := range edits {
		dir := tree.Nearest(path.Dir(edit.File), "manage.py")
		if modelsFile.MatchString(edit.File) && tree.Has(dir, "manage.py") {
			const line = "timeout 30 python3 manage.py makemigrations --check --dry-run --noinput"
			steps = append(steps, lang.RegressionCheck(dir, line, `Migrations for '`))
		}
	}
	return steps
}
