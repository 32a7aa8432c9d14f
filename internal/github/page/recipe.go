package page

// recipe offers the settings with which the tests ran, if the repository's own were not enough.
func (p Page) recipe() string {
	if p.Work.Recipe == nil {
		return ""
	}
	return paragraphs(
		"**Settings for the tests.** They did not run here as the repository is, so a model found these settings from "+
			"the default branch alone. Read them, and add them to `.huginn/config.yml` there to make them your own. "+
			"`huginn verify` in a clone needs them too.",
		block("yaml", p.Work.Recipe.YAML()))
}
