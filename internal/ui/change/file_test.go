package change

import (
	"strings"
	"testing"
)

// checkSplit holds for any text: the journal's copy of a diff may be cut anywhere.
func checkSplit(t *testing.T, diff string) {
	diff = "diff --git " + diff
	patches := splitDiff(diff)
	if strings.Join(patches, "") != diff {
		t.Fatalf("%q became %q", diff, patches)
	}
	for _, patch := range patches {
		file := parseFile(patch)
		if !strings.HasSuffix(patch, file.Diff) || file.Added+file.Removed > strings.Count(patch, "\n") {
			t.Fatalf("%q became %+v", patch, file)
		}
	}
}

const threeFiles = "a/cart.py b/cart.py\n--- a/cart.py\n+++ b/cart.py\n@@ -1,2 +1,2 @@\n def total():\n-    return 1\n+    return 2\n" +
	"diff --git a/run.sh b/run.sh\nnew file mode 100755\n--- /dev/null\n+++ b/run.sh\n@@ -0,0 +1 @@\n+true\n" +
	"diff --git a/old.txt b/old.txt\ndeleted file mode 100644\n--- a/old.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n"

func TestACutDiffLosesNothing(t *testing.T) {
	for at := range len(threeFiles) {
		checkSplit(t, threeFiles[at:])
		checkSplit(t, threeFiles[:at])
	}
}

func FuzzSplitDiff(f *testing.F) {
	f.Add(threeFiles)
	f.Fuzz(checkSplit)
}
