package pgtest

import (
	"os"
	"testing"
)

func TestMain(m *testing.M) { os.Exit(Main(m)) }

func TestEachDatabaseIsEmptyAndDroppedAfterItsTest(t *testing.T) {
	var urls []string
	t.Run("use", func(t *testing.T) {
		urls = []string{URL(t), URL(t)}
		for _, url := range urls {
			err := execute(url, "CREATE TABLE once (id int)")
			if err != nil {
				t.Error(err)
			}
		}
	})
	for _, url := range urls {
		err := execute(url, "SELECT 1")
		if err == nil {
			t.Error("the database outlived its test")
		}
	}
}
