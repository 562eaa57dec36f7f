package publish

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"galley/compile"
	"galley/internal/diag"
	"galley/internal/project"
	"galley/internal/settings"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newTarget(t *testing.T) (*Publisher, Target) {
	p, err := project.Open(t.TempDir(), project.Caller{})
	must(t, err)
	return New(settings.Dirs{Cache: t.TempDir(), State: t.TempDir()}), Target{Project: p, Root: p.Abs("paper.tex")}
}

func publish(t *testing.T, p *Publisher, target Target, result compile.Result) Files {
	t.Helper()
	finish, err := p.Prepare(target)
	must(t, err)
	files, err := finish(&result)
	must(t, err)
	return files
}

func expectFile(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func TestPackedPagesAreOneGzipFile(t *testing.T) {
	page := rapid.Map(rapid.StringMatching(`\{?[0-9a-c:,\n]{0,300}`), func(s string) []byte { return []byte(s) })
	rapid.Check(t, func(t *rapid.T) {
		var p packer
		var pages [][]byte
		for range 5 {
			at := rapid.IntRange(0, len(pages)).Draw(t, "at")
			pages = slices.Replace(pages, at, min(at+1, len(pages)), rapid.SliceOfN(page, 0, 4).Draw(t, "pages")...)
			text := slices.Concat(pages...)
			packed, err := p.pack(text)
			if err != nil {
				t.Fatal(err)
			}
			reader, err := gzip.NewReader(bytes.NewReader(packed))
			if err != nil {
				t.Fatal(err)
			}
			reader.Multistream(false)
			if got, err := io.ReadAll(reader); err != nil || !bytes.Equal(got, text) {
				t.Fatalf("got %q (%v), want %q", got, err, text)
			}
		}
	})
}

func TestUnchangedOutputsAreLeftAlone(t *testing.T) {
	p, target := newTarget(t)
	result := compile.Result{Success: true, PDF: []byte("pdf"), SyncTeX: []byte("{1\n}1\n")}
	publish(t, p, target, result)
	for _, name := range []string{"paper.pdf", "paper.synctex.gz"} {
		before, err := os.Stat(target.Project.Abs(name))
		must(t, err)
		publish(t, New(p.dirs), target, result)
		if after, _ := os.Stat(target.Project.Abs(name)); !os.SameFile(before, after) {
			t.Errorf("%s was written again", name)
		}
	}
}

func TestOutputThatAnotherProgramChangedComesBack(t *testing.T) {
	p, target := newTarget(t)
	result := compile.Result{Success: true, PDF: []byte("pdf")}
	path := publish(t, p, target, result).PDF
	must(t, os.WriteFile(path, []byte("from pdflatex"), 0o600))
	publish(t, p, target, result)
	expectFile(t, path, "pdf")
}

func TestOlderBuildDoesNotReplaceANewerOne(t *testing.T) {
	p, target := newTarget(t)
	older, err := p.Prepare(target)
	must(t, err)
	publish(t, p, target, compile.Result{Success: true, PDF: []byte("newer")})
	_, err = older(&compile.Result{Success: true, PDF: []byte("older")})
	must(t, err)
	expectFile(t, target.Project.Abs("paper.pdf"), "newer")
}

func TestLinkInTheOutputsPlaceIsNotFollowed(t *testing.T) {
	p, target := newTarget(t)
	precious := filepath.Join(t.TempDir(), "precious")
	must(t, os.WriteFile(precious, []byte("mine"), 0o600))
	must(t, os.Symlink(precious, target.Project.Abs("paper.pdf")))
	publish(t, p, target, compile.Result{Success: true, PDF: []byte("pdf")})
	expectFile(t, precious, "mine")
	expectFile(t, target.Project.Abs("paper.pdf"), "pdf")
}

func TestOnlyOurOwnRecoveredPDFIsRemoved(t *testing.T) {
	p, target := newTarget(t)
	recovered := publish(t, p, target, compile.Result{PDF: []byte("partial")}).PDF
	must(t, os.WriteFile(recovered, []byte("annotated since"), 0o600))
	publish(t, p, target, compile.Result{Success: true, PDF: []byte("pdf")})
	expectFile(t, recovered, "annotated since")
}

func TestAuxDirNeverTakesASource(t *testing.T) {
	p, target := newTarget(t)
	target.AuxDir = target.Project.Root
	outside := t.TempDir()
	must(t, os.Symlink(outside, target.Project.Abs("linked")))
	must(t, os.WriteFile(target.Project.Abs("chapter.tex"), []byte("mine"), 0o600))
	for _, text := range []string{"first", "second"} {
		aux := map[string][]byte{}
		for _, name := range []string{"parts/one.aux", "answers.tex", "chapter.tex", "linked/x.aux", "../up.aux", ".git/config"} {
			aux[name] = []byte(text)
		}
		files := publish(t, p, target, compile.Result{Aux: aux, Log: []byte(text)})
		for _, name := range []string{"parts/one.aux", "answers.tex", "paper.log"} {
			expectFile(t, target.Project.Abs(name), text)
		}
		if len(files.Warnings) != 2 {
			t.Errorf("the warnings are %v", files.Warnings)
		}
	}
	expectFile(t, target.Project.Abs("chapter.tex"), "mine")
	for _, path := range []string{filepath.Join(outside, "x.aux"), target.Project.Abs("../up.aux"), target.Project.Abs(".git")} {
		if _, err := os.Lstat(path); err == nil {
			t.Errorf("%s was written", path)
		}
	}
	target.AuxDir = target.Project.Abs("linked")
	if _, err := p.Prepare(target); !diag.Is(err, diag.CodeOutsideProject) {
		t.Errorf("a linked folder gave %v", err)
	}
}

func TestAuxDirReplacesWhatAnotherToolLeft(t *testing.T) {
	p, target := newTarget(t)
	target.AuxDir = target.Project.Root
	aux := map[string][]byte{}
	for _, name := range []string{"paper.aux", "paper.lol", "paper.loa", "paper.thm", "paper.tdo", "paper.nlg", "paper.run.xml"} {
		must(t, os.WriteFile(target.Project.Abs(name), []byte("old"), 0o600))
		aux[name] = []byte("new")
	}
	if files := publish(t, p, target, compile.Result{Aux: aux}); len(files.Warnings) > 0 {
		t.Errorf("the warnings are %v", files.Warnings)
	}
	for name := range aux {
		expectFile(t, target.Project.Abs(name), "new")
	}
}

func TestUnaskedBuildReplacesOnlyAnEarlierBuild(t *testing.T) {
	p, target := newTarget(t)
	target.Unasked = true
	path := target.Project.Abs("paper.pdf")
	must(t, os.WriteFile(path, []byte("unrelated"), 0o600))
	for _, success := range []bool{false, true} {
		files := publish(t, p, target, compile.Result{Success: success, PDF: []byte("pdf"), SyncTeX: []byte("{1\n")})
		expectFile(t, files.PDF, "pdf")
		expectFile(t, path, "unrelated")
		if entries, _ := os.ReadDir(target.Project.Root); len(entries) != 1 || len(files.Warnings) != 1 {
			t.Errorf("the project holds %v, and the warnings are %v", entries, files.Warnings)
		}
	}
	must(t, os.Remove(path))
	for _, text := range []string{"first", "second"} {
		publish(t, p, target, compile.Result{Success: true, PDF: []byte(text)})
		expectFile(t, path, text)
	}
}

func TestAuxDirLeavesWhatABuildHasRead(t *testing.T) {
	p, target := newTarget(t)
	target.AuxDir = target.Project.Root
	var inputs []string
	for _, name := range []string{"paper.log", "paper.bbl"} {
		inputs = append(inputs, target.Project.Abs(name))
		must(t, os.WriteFile(target.Project.Abs(name), []byte("mine"), 0o600))
	}
	files := publish(t, p, target, compile.Result{Inputs: inputs, Log: []byte("log"), Aux: map[string][]byte{"paper.bbl": []byte("bbl")}})
	expectFile(t, files.Log, "log")
	for _, path := range inputs {
		expectFile(t, path, "mine")
	}
}
