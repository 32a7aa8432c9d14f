// Package config reads the operator's settings and a repository's own.
//
// A setting is one struct field, and one row in docs/configuration.md. Its tags say the rest:
//
//	yaml:"name"          its key; an operator's setting also gets the variable HUGINN_SECTION_NAME
//	env:"NAME"           a different variable
//	required:"true"      it must be there if its parent is
//	min:"1" max:"10"     bounds for a number or a duration; for a list, max bounds its length
//	oneof:"auto manual"  the only words allowed
//	form:"address"       a kind of text, from the forms table; on a list, it holds for each item
//
// No error repeats a value, since a slip of the keyboard can put a secret anywhere.
package config
