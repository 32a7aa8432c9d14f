package lang

import (
	"iter"
	"slices"
	"strings"
)

// Node is a node of a tree-sitter syntax tree, in Go's own memory.
type Node struct {
	// Kind is the grammar's name for the node, and Field its role in its parent, if it has one.
	Kind, Field string
	// Named is false for keywords and punctuation.
	Named bool
	// Start and End are byte offsets; End is exclusive.
	Start, End int
	// Line and EndLine count from 1; EndLine holds the node's last byte.
	Line, EndLine int
	Children      []*Node
}

// Walk yields n and all below it in source order, parents first. A nil node yields nothing.
func (n *Node) Walk() iter.Seq[*Node] {
	return func(yield func(*Node) bool) {
		if n != nil {
			n.walk(yield)
		}
	}
}

func (n *Node) walk(yield func(*Node) bool) bool {
	if !yield(n) {
		return false
	}
	for _, child := range n.Children {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}

// Is reports whether the node is there, and of one of the kinds.
func (n *Node) Is(kinds ...string) bool { return n != nil && slices.Contains(kinds, n.Kind) }

// Holds reports whether the node, or any below it, is of one of the kinds.
func (n *Node) Holds(kinds ...string) bool {
	for part := range n.Walk() {
		if part.Is(kinds...) {
			return true
		}
	}
	return false
}

// Child is the first child in the given field, or nil.
func (n *Node) Child(field string) *Node {
	return n.first(func(child *Node) bool { return child.Field == field })
}

// ChildOfKind is the first child of one of the kinds, or nil.
func (n *Node) ChildOfKind(kinds ...string) *Node {
	return n.first(func(child *Node) bool { return child.Is(kinds...) })
}

func (n *Node) first(fits func(*Node) bool) *Node {
	if n == nil {
		return nil
	}
	i := slices.IndexFunc(n.Children, fits)
	if i >= 0 {
		return n.Children[i]
	}
	return nil
}

// Parts are the node's named children, without comments. A nil node has none.
func (n *Node) Parts() []*Node {
	if n == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(n.Children), func(child *Node) bool {
		return !child.Named || child.IsComment()
	})
}

// IsComment relies on a custom that all grammars keep in their names.
func (n *Node) IsComment() bool { return strings.HasSuffix(n.Kind, "comment") }

// IsString reports whether the node is one string literal.
func (n *Node) IsString() bool {
	return n.Named && strings.Contains(n.Kind, "string") && n.Kind != "concatenated_string"
}

// Text is the node's part of the source that it was parsed from. A nil node has none.
func (n *Node) Text(src []byte) string {
	if n == nil {
		return ""
	}
	return string(src[n.Start:n.End])
}

// Parsed is a source file with its syntax tree.
type Parsed struct {
	Src  []byte
	Root *Node
}

// Text is a node's part of the file. A nil node has none.
func (p Parsed) Text(n *Node) string { return n.Text(p.Src) }

// Compact is a node's text without white space.
func (p Parsed) Compact(n *Node) string { return strings.Join(strings.Fields(p.Text(n)), "") }

// Splice replaces the bytes of a file from Start to End.
type Splice struct {
	Start, End int
	Text       string
}

// ReplaceNode puts text in a node's place.
func ReplaceNode(n *Node, text string) Splice { return Splice{n.Start, n.End, text} }

// InsertAt adds text at an offset.
func InsertAt(offset int, text string) Splice { return Splice{offset, offset, text} }
