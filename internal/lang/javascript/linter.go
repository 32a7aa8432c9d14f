package javascript

import (
	"encoding/json"
	"regexp"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/text"
)

func linter() *lang.Linter {
	return &lang.Linter{
		Name:    "eslint",
		Program: "eslint",
		Folder:  lang.FolderWith("*eslint[.r]c*"),
		Line:    func(files []string) string { return "eslint --format=json " + text.Shell(files...) },
		Parse:   parseESLint,
	}
}

var eslintBugs = regexp.MustCompile(`(^|/)(no-(undef|unreachable|dupe-.*|duplicate-case|.*-assign|constant-.*|` +
	`unsafe-(finally|negation|optional-chaining)|obj-calls|invalid-regexp|this-before-super|` +
	`floating-promises|misused-promises)|` +
	`use-isnan|valid-typeof|for-direction|getter-return|constructor-super|rules-of-hooks)$`)

func parseESLint(stdout, _ []byte) (found []lang.Complaint, err error) {
	var report []struct {
		FilePath string
		Messages []struct {
			RuleID, Message string
			Line            int
			Fatal           bool
		}
	}
	err = json.Unmarshal(stdout, &report)
	for _, file := range report {
		for _, said := range file.Messages {
			if said.RuleID != "" || said.Fatal {
				found = append(found, lang.Complaint{
					Rule: said.RuleID, Path: file.FilePath, Line: said.Line, Message: said.Message,
					Bug: said.Fatal || eslintBugs.MatchString(said.RuleID),
				})
			}
		}
	}
	return found, err
}
