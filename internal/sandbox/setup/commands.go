package setup

import (
	"os/exec"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/text"
)

// Commands are the shell lines with which this machine would install a commit's dependencies.
func Commands(tree *gitops.Tree) (lines []string, err error) {
	r, err := detect(tree, config.Repository{}, func(program string) bool {
		_, err := exec.LookPath(program)
		return err == nil
	})
	for _, s := range r.Install {
		if s.Dir != "." {
			s.Line = "cd " + text.Shell("./"+s.Dir) + " && " + s.Line
		}
		lines = append(lines, s.Line)
	}
	return lines, err
}
