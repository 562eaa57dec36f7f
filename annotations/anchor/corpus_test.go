//go:build corpus

package anchor

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"testing"
)

// bytesPerAnchor gives about two anchors, and so two edits, to a printed page.
const bytesPerAnchor = 1500

// TestSeededEditsOfTheCorpus reads $GALLEY_CORPUS. $GALLEY_SEED picks other edits.
func TestSeededEditsOfTheCorpus(t *testing.T) {
	var sources []string
	err := filepath.WalkDir(filepath.Join(os.Getenv("GALLEY_CORPUS"), "papers"), func(path string, _ fs.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); filepath.Ext(path) == ".tex" && len(data) > 8000 {
			sources = append(sources, string(data))
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	seed, _ := strconv.ParseUint(os.Getenv("GALLEY_SEED"), 10, 32)
	run := func(how plan, percent, wrong int) func(*testing.T) {
		return func(t *testing.T) {
			var total tally
			for i, source := range sources {
				total.trial(t, source, sources[(i+len(sources)/2)%len(sources)], seed*1000+uint64(i), len(source)/bytesPerAnchor, how)
			}
			total.judge(t, percent, wrong)
		}
	}
	t.Run("each edit alone", run(alone, 98, 0))
	// Copies that land near their passage are ambiguous, and count as not found.
	t.Run("all edits in one text", run(together, 96, 0))
	// A passage that is copied and also moved can no longer be told from its copy.
	t.Run("several edits to a passage", run(crowded, 90, 10))
}
