// Package known lists the ecosystems, and looks things up in them.
package known

import (
	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/cmake"
	"github.com/huginn-bot/huginn/internal/lang/generic"
	"github.com/huginn-bot/huginn/internal/lang/golang"
	"github.com/huginn-bot/huginn/internal/lang/javascript"
	"github.com/huginn-bot/huginn/internal/lang/jvm"
	"github.com/huginn-bot/huginn/internal/lang/python"
	"github.com/huginn-bot/huginn/internal/lang/rust"
)

// Ecosystems has one line for each folder.
var Ecosystems = []lang.Ecosystem{
	golang.Ecosystem(),
	python.Ecosystem(),
	javascript.Ecosystem(),
	rust.Ecosystem(),
	jvm.Ecosystem(),
	cmake.Ecosystem(),
	generic.Ecosystem(),
}
