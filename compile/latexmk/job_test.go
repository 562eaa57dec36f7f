package latexmk

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAPDFIsDatedAnewOnlyForAnEditThatItsBuildHasSeen(t *testing.T) {
	began := time.Now().Add(-time.Hour).Truncate(time.Second)
	made := began.Add(-time.Hour)
	for edit, anew := range map[time.Duration]bool{-2 * time.Hour: false, -time.Minute: true, time.Minute: false} {
		dir := t.TempDir()
		pdf, source := filepath.Join(dir, "a.pdf"), filepath.Join(dir, "a.tex")
		if err := errors.Join(os.WriteFile(pdf, nil, 0o600), os.WriteFile(source, nil, 0o600), os.Chtimes(pdf, made, made), os.Chtimes(source, made, began.Add(edit))); err != nil {
			t.Fatal(err)
		}
		keepNewerThan(pdf, []string{source}, began)
		if info, err := os.Stat(pdf); err != nil || info.ModTime().After(made) != anew {
			t.Errorf("an edit %s after the build began: %v, %v", edit, info, err)
		}
	}
}
