package skill

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// folders are where a repository keeps its skills. Of two with one name, the earlier folder's counts.
var folders = []string{".huginn/skills", ".agents/skills", ".github/skills", ".claude/skills"}

// maxOwn bounds how many of a repository's skills are read.
const maxOwn = 500

// Own is a skill that a repository holds, in Dir.
type Own struct {
	Skill
	Dir string
}

// Find reads the skills among a repository's files. Those that break the format are left out, and named in the error.
func Find(paths []string, read func(path string) ([]byte, error)) (found []Own, err error) {
	var problems []error
	for _, folder := range folders {
		for _, file := range paths {
			dir := path.Dir(file)
			if path.Base(file) != File || path.Dir(dir) != folder ||
				slices.ContainsFunc(found, func(o Own) bool { return o.Name == path.Base(dir) }) {
				continue
			} else if len(found)+len(problems) == maxOwn {
				return found, errors.Join(append(problems, fmt.Errorf("only the first %d skills are read", maxOwn))...)
			}
			s, err := load(file, read)
			if err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", file, err))
			} else {
				found = append(found, Own{s, dir})
			}
		}
	}
	return found, errors.Join(problems...)
}

func load(file string, read func(string) ([]byte, error)) (Skill, error) {
	data, err := read(file)
	if err != nil {
		return Skill{}, err
	}
	s, err := Parse(data)
	if err == nil && s.Name != path.Base(path.Dir(file)) {
		err = fmt.Errorf("the name %s must be its folder's too", s.Name)
	}
	return s, err
}

// Export writes dir/NAME/SKILL.md, and gives that path. A file that is there is left alone, and the error is
// fs.ErrExist.
func (s Skill) Export(dir string) (string, error) {
	name := filepath.Join(dir, s.Name, File)
	err := s.Check()
	if err != nil {
		return name, err
	}
	err = os.MkdirAll(filepath.Dir(name), 0o755)
	if err != nil {
		return name, err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return name, err
	}
	_, err = file.Write(s.Markdown())
	return name, errors.Join(err, file.Close())
}
