package latexmk

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"galley/internal/document"
	"galley/internal/lazy"
	"galley/internal/output"
	"galley/internal/platform"
	"galley/internal/project"
)

// ambiguous are endings of TeX's and its tools' that people and other programs use too.
var ambiguous = strings.Fields(".log .out .idx .ist .xdy")

// results are the endings of what only -C removes.
var results = strings.Fields(".pdf .synctex.gz .synctex .dvi")

// auxiliary are the other endings, of files that only they write.
var auxiliary = slices.DeleteFunc(slices.Clone(document.ByProductEndings), func(ending string) bool {
	return slices.Contains(ambiguous, ending) || slices.Contains(results, ending)
})

// maxRecordBytes is read of a log or an .fls file: far more than a book's.
const maxRecordBytes = 32 << 20

func readRecord(path string) []byte {
	f, err := platform.OpenNoFollow(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	data, _ := io.ReadAll(io.LimitReader(f, maxRecordBytes))
	return data
}

var openOut = lazy.Regexp("(?m)^\\\\openout\\d+ = `?\"?(.+?)\"?(?:'\\.)?$")

// written lists the files that the job's log and .fls file say TeX wrote.
func (j Job) written() (paths []string) {
	for _, name := range recorded(readRecord(j.auxFile(".fls")), "OUTPUT") {
		paths = append(paths, project.From(j.Document.WorkDir(), name))
	}
	if log := readRecord(j.auxFile(".log")); bytes.HasPrefix(log, []byte("This is ")) {
		paths = append(paths, j.auxFile(".log"))
		for _, m := range openOut().FindAllSubmatch(log, -1) {
			paths = append(paths, project.From(j.AuxDir(), string(m[1])))
		}
	}
	return paths
}

// Clean removes the job's generated files, through the gate: so never a source or a
// file that a document reads, and what Galley did not write itself stays in the
// history. variables are latexmkrc's. It gives the files that it left for want of
// proof that they are generated.
func (j Job) Clean(gate output.Gate, level Cleanup, variables map[string]string) (kept []string, err error) {
	gate.Origin = output.Origin{Command: "galley build", Source: j.Document.Root}
	named, final := strings.Fields(variables["clean_ext"]), []string{}
	if level == CleanAll {
		named = append(named, strings.Fields(variables["clean_full_ext"])...)
		final = results
	}
	keepsBBL := !slices.Contains([]string{"1.5", "2"}, variables["bibtex_use"]) && !slices.Contains(named, "bbl")

	written := j.written()
	inAuxDir := func(path string) bool {
		rel, err := filepath.Rel(j.AuxDir(), path)
		dir, _ := gate.Project.Readable(filepath.Dir(path))
		home, _ := gate.Project.Readable(j.AuxDir())
		return err == nil && filepath.IsLocal(rel) && dir == filepath.Join(home, filepath.Dir(rel))
	}
	// A project may ship an .fls file, so that must not name files elsewhere.
	written = slices.DeleteFunc(written, func(path string) bool { return !inAuxDir(path) })
	var candidates []string
	for _, path := range written {
		if document.HasEnding(path, auxiliary) || document.HasEnding(path, ambiguous) || slices.Contains(named, strings.TrimPrefix(filepath.Ext(path), ".")) {
			candidates = append(candidates, path)
		}
	}
	for _, dir := range slices.Compact([]string{j.AuxDir(), j.OutDir()}) {
		for _, ending := range slices.Concat(auxiliary, ambiguous, final) {
			candidates = append(candidates, filepath.Join(dir, j.Name()+ending))
		}
		for _, pattern := range named {
			if !strings.Contains(pattern, "%R") {
				pattern = "%R." + pattern
			}
			if name := strings.ReplaceAll(pattern, "%R", j.Name()); !strings.Contains(name, "/") {
				candidates = append(candidates, filepath.Join(dir, name))
			}
		}
	}
	slices.Sort(candidates)

	var files []output.File
	for _, path := range slices.Compact(candidates) {
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || keepsBBL && filepath.Ext(path) == ".bbl" {
			continue
		}
		switch status, _ := gate.Check(path); {
		case status == output.Protected:
			kept = append(kept, path)
		case status == output.Free, status == output.Leftover, madeByTeX(path, written):
			files = append(files, output.File{Path: path, Delete: true})
		default:
			kept = append(kept, path)
		}
	}
	_, err = gate.Write(files...)
	return kept, err
}

// madeByTeX judges a file that Galley did not write.
func madeByTeX(path string, written []string) bool {
	switch filepath.Ext(path) {
	case ".bbl": // with no log of a tool beside it, it may be all that is left of the bibliography
		_, err := os.Lstat(strings.TrimSuffix(path, ".bbl") + ".blg")
		return err == nil
	case ".pdf":
		// pdfTeX and LuaTeX sign their work.
		data := readRecord(path)
		return bytes.Contains(data, []byte("/PTEX.Fullbanner")) || bytes.Contains(data, []byte("/PTEX.FullBanner"))
	}
	return slices.Contains(written, path) || document.HasEnding(path, auxiliary) || document.HasEnding(path, results)
}
