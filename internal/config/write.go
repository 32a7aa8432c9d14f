package config

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"go.yaml.in/yaml/v3"
)

//go:embed schemas
var schemas embed.FS

// Schema is the JSON Schema of the "operator" or the "repository" file.
func Schema(kind string) ([]byte, error) {
	schema, err := schemas.ReadFile("schemas/" + kind + ".json")
	if err != nil {
		return nil, fmt.Errorf("there is no schema %q; use operator, repository or loop", kind)
	}
	return schema, nil
}

// WriteSchema puts a schema beside a settings file, and gives the comment by which editors find it.
func WriteSchema(kind, file string) (comment string, err error) {
	schema, err := Schema(kind)
	if err != nil {
		return "", err
	}
	path := strings.TrimSuffix(file, filepath.Ext(file)) + ".schema.json"
	return "# yaml-language-server: $schema=" + filepath.Base(path), replace(path, schema, 0o644)
}

// Change is a new value for a key such as model.url. An empty value removes the key.
type Change struct{ Key, Value string }

// Amend changes keys in the operator's file, and keeps its other keys and its comments. Only its owner can read it
// afterwards.
func Amend(file string, changes ...Change) error {
	target, err := filepath.EvalSymlinks(file)
	if err == nil {
		file = target
	}
	data, err := readLimited(file)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	root, bad := parse(data)
	if bad != nil {
		return bad.in(file)
	}
	document := &yaml.Node{Kind: yaml.DocumentNode, Content: []*yaml.Node{{Kind: yaml.MappingNode}}}
	data, _ = plainText(data)
	if root != nil {
		err, data = yaml.Unmarshal(data, document), nil // the document has the first and the last comments
	} else {
		err = os.MkdirAll(filepath.Dir(file), 0o700)
		if err == nil && len(data) == 0 {
			document.HeadComment, err = WriteSchema("operator", file)
		}
	}
	if err != nil {
		return err
	}
	for _, change := range changes {
		amend(document.Content[0], strings.Split(change.Key, "."), change.Value)
	}
	var out bytes.Buffer
	for line := range strings.Lines(string(data)) { // of a file without keys
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			fmt.Fprintln(&out, strings.TrimSpace(line))
		}
	}
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err = errors.Join(encoder.Encode(document), encoder.Close(), Decode(file, out.Bytes(), new(Operator)))
	if err != nil {
		return err
	}
	return WritePrivate(file, out.Bytes())
}

func amend(node *yaml.Node, path []string, value string) {
	node = follow(node)
	if len(path) == 0 {
		node.Kind = yaml.ScalarNode
		node.Tag = ""
		node.Style = 0
		node.Value = value
		node.Content = nil
		if isNull(node) {
			node.Style = yaml.DoubleQuotedStyle
		}
		return
	}
	if node.Kind != yaml.MappingNode {
		node.Kind = yaml.MappingNode
		node.Tag = ""
		node.Value = ""
	}
	node.Style = 0 // one key a line, so that people can add theirs
	for i := 0; i < len(node.Content); i += 2 {
		if node.Content[i].Value != path[0] {
			continue
		} else if value == "" && len(path) == 1 {
			node.Content = append(node.Content[:i], node.Content[i+2:]...)
		} else {
			amend(node.Content[i+1], path[1:], value)
		}
		return
	}
	if value != "" {
		node.Content = append(node.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: path[0]}, new(yaml.Node))
		amend(node.Content[len(node.Content)-1], path[1:], value)
	}
}

// WritePrivate replaces a file, whole or not at all, by one that only its owner can read.
func WritePrivate(file string, content []byte) error { return replace(file, content, 0o600) }

// replace never writes through a link, which a stranger's clone may hold.
func replace(file string, content []byte, mode fs.FileMode) error {
	draft, err := os.CreateTemp(filepath.Dir(file), "."+filepath.Base(file)+"-")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(content)
	err = errors.Join(err, draft.Chmod(mode), draft.Sync(), draft.Close())
	if err != nil {
		return err
	}
	return os.Rename(draft.Name(), file)
}
