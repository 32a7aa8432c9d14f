package rust

import (
	"path"

	"github.com/huginn-bot/huginn/internal/lang"
)

func rustfmt() *lang.Formatter {
	return &lang.Formatter{
		Program:    "rustfmt",
		Extensions: []string{".rs"},
		Signs:      []lang.Sign{{Files: []string{"rustfmt.toml", ".rustfmt.toml", "Cargo.toml"}}},
		Arguments:  rustfmtArguments,
	}
}

// rustfmtArguments passes the edition, as cargo fmt would.
func rustfmtArguments(file string, find func(lang.Sign) []string) (args []string, dir string) {
	edition := find(lang.Sign{Files: []string{"Cargo.toml"}, Content: `(?m)^\s*edition\s*=\s*["'](\d{4})["']`})
	if edition != nil {
		args = []string{"--edition", edition[1]}
	}
	// For standard input, it looks for its settings from the folder that it runs in.
	return args, path.Dir(file)
}
