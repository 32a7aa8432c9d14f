package doctor

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/engine/catalog"
	"github.com/huginn-bot/huginn/internal/project/setup"
	"github.com/huginn-bot/huginn/internal/text"
)

// origins shows each of a repository's settings, loops and roles, and where it came from.
func (d *Doctor) origins(tree *gitops.Tree, layers config.Layers) {
	origins, err := layers.Explain()
	if err != nil {
		d.failed("settings", err)
		return
	}
	paths, err := tree.Files()
	if err != nil {
		d.failed("settings", err)
		return
	}
	own := catalog.Catalog{Paths: paths, Read: tree.ReadFile, Defaults: layers.Defaults}
	var lines []string
	for _, origin := range append(origins, own.Origins()...) {
		lines = append(lines, fmt.Sprintf("%s: %s (from %s)", origin.Key, text.Line(origin.Value, 300), origin.From))
	}
	d.found("settings", OK, strings.Join(lines, "\n"), "")
}

// grant shows what the operator gives the repository, if anything.
func (d *Doctor) grant(access setup.Access) {
	worker := d.Settings.GrantFor(d.Repo).Worker
	if access.Withheld {
		d.found("access", Warning, "it is public, so it gets no private repository or registry",
			"Leave it out of `match`, or make it private, if its set-up needs those.")
	}
	if worker == "" && access.Key() == "" {
		return
	}
	lines := []string{"runs on workers with the label " + cmp.Or(worker, config.DefaultLabel)}
	for _, pattern := range access.Reads {
		lines = append(lines, "may read "+pattern)
	}
	for _, registry := range access.Registries {
		lines = append(lines, "has credentials for "+registry.URL)
	}
	d.found("access", OK, strings.Join(lines, "\n"), "")
}
