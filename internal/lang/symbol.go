package lang

import (
	"bytes"

	"github.com/huginn-bot/huginn/internal/text"
)

const (
	// MaxSignature is the most characters in a definition's signature.
	MaxSignature = 120
	// MaxSymbolName is the most bytes in a definition's name.
	MaxSymbolName = 200
)

// SymbolKind is what a definition defines.
type SymbolKind uint8

// The kinds. A block only groups definitions, as a namespace does. A prototype declares a function that has its
// body elsewhere.
const (
	FunctionSymbol SymbolKind = iota + 1
	TypeSymbol
	ValueSymbol
	BlockSymbol
	PrototypeSymbol
)

func (k SymbolKind) String() string {
	switch k {
	case FunctionSymbol:
		return "function"
	case TypeSymbol:
		return "type"
	case ValueSymbol:
		return "value"
	case BlockSymbol:
		return "block"
	case PrototypeSymbol:
		return "prototype"
	}
	return ""
}

// Definition is a named part of a file.
type Definition struct {
	// Owner names the receiver, or the definition that holds this one.
	Name, Owner string
	// Key is what references to it have. In Go, that of all but a method begins with its package.
	Key  string
	Kind SymbolKind
	// Top is the first line of its comments and attributes, and Line the one where its signature starts.
	// They count from 1.
	Top, Line, EndLine int
	// Depth counts the definitions that hold it.
	Depth int
	// Signature is its start, on one line that is safe to print.
	Signature string
}

// FullName is the name after that of the owner, as in Parser.next.
func (d Definition) FullName() string {
	if d.Owner == "" {
		return d.Name
	}
	return d.Owner + "." + d.Name
}

// Reference is a use of a name. Nothing is resolved by type, so it may mean any definition with its key.
type Reference struct {
	Key  string
	Line int
}

// Symbols are a file's definitions, in source order with holders first, and its references.
type Symbols struct {
	Definitions []Definition
	References  []Reference
}

// Signature puts the code that comes before a body on one line.
func Signature(code []byte) string {
	var buffer [2 * MaxSignature]byte
	line, plain := buffer[:0], true
	for word := range bytes.FieldsSeq(code[:min(len(code), 8*MaxSignature)]) {
		if word[0] == ')' {
			line = bytes.TrimSuffix(line, []byte(","))
		} else if len(line) > 0 && line[len(line)-1] != '(' {
			line = append(line, ' ')
		}
		line = append(line, word...)
	}
	line = bytes.TrimRight(line, ` {:;\`)
	for _, c := range line {
		plain = plain && ' ' <= c && c <= '~'
	}
	if plain && len(line) <= MaxSignature { // as nearly all are, of a repository's million
		return string(line)
	}
	return text.Line(string(line), MaxSignature)
}

// OpeningLine is the first line of some code, or as much of it as a signature can use.
func OpeningLine(code []byte) []byte {
	line, _, _ := bytes.Cut(code[:min(len(code), 8*MaxSignature)], []byte("\n"))
	return line
}
