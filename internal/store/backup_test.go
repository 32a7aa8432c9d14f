package store

import (
	"regexp"
	"slices"
	"testing"

	"github.com/huginn-bot/huginn/migrations"
)

func TestABackupHasEveryTable(t *testing.T) {
	files, _ := migrations.Files.ReadDir(".")
	var created []string
	for _, file := range files {
		content, _ := migrations.Files.ReadFile(file.Name())
		for _, match := range regexp.MustCompile(`CREATE TABLE (\w+)`).FindAllSubmatch(content, -1) {
			if !slices.Contains([]string{"sessions", "workers"}, string(match[1])) { // they are left out on purpose
				created = append(created, string(match[1]))
			}
		}
	}
	if !slices.Equal(created, tables) {
		t.Errorf("the migrations create %v, and a backup holds %v", created, tables)
	}
}
