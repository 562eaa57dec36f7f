package compile

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"galley/compile/runner"
	"galley/compile/texlog"
	"galley/compile/trace"
	"galley/internal/document"
)

// This file is the record of generated files. A file stays only while a build from
// nothing would have made it too: it goes when its step stops writing it, or when
// what it was made from changes. The one exception is the .aux file of a chapter
// that \includeonly leaves out.

// generated is a file that one of the steps wrote.
type generated struct {
	trace.File
	By string
	// Inline marks what filecontents wrote. TeX must not find it again, or it
	// would keep the old text.
	Inline bool
	// Once marks a file that TeX writes only if it is not there.
	Once bool
	// Recipe is set for a file that outlasts the pass that made it.
	Recipe *recipe
}

// filesFor gives the generated files that a step may see. TeX builds on its own,
// and the others start afresh.
func (s *state) filesFor(key string) map[string]trace.File {
	files := make(map[string]trace.File, len(s.Files))
	for name, f := range s.Files {
		if key == texStep && !f.Inline || key != texStep && f.By != key {
			files[name] = f.File
		}
	}
	return files
}

// put keeps an unchanged file's time, which a document may look at.
func (s *state) put(name string, f generated) {
	if old, ok := s.Files[name]; ok && bytes.Equal(old.Data, f.Data) {
		f.File = old.File
	}
	s.Files[name] = f
}

// replaceFiles makes files all that a step has written, and reports whether that
// is a change.
func (s *state) replaceFiles(key string, files map[string]trace.File) (changed bool) {
	maps.DeleteFunc(s.Files, func(name string, f generated) bool {
		_, written := files[name]
		changed = changed || f.By == key && !written
		return f.By == key && !written
	})
	for name, file := range files {
		old, had := s.Files[name]
		changed = changed || !had || !bytes.Equal(old.Data, file.Data)
		s.put(name, generated{File: file, By: key})
	}
	return changed
}

// adoptPass takes over what a pass of TeX wrote.
func (b *build) adoptPass(run *runner.Result) {
	s, log := b.state, run.Files[b.job.name+".log"].Data
	s.ErrorFree = false
	recipes := b.recipes(run)
	for _, name := range b.unwritten(run) {
		if f := s.Files[name]; b.written[name] && !f.Inline && found(run, name) {
			f.Once = true
			s.Files[name] = f
		} else {
			delete(s.Files, name)
		}
	}
	writesContents := bytes.Contains(log, []byte("riting file `"))
	for name, file := range run.Files {
		// bibtopic marks a list as out of date by writing to it, but the file stays BibTeX's.
		marked := filepath.Ext(name) == ".bbl" && bytes.Contains(file.Data, []byte("bt@warn@outdated"))
		if !b.job.isOutput(name) && !marked {
			told := b.job.bare(name) + "'"
			inline := writesContents && (bytes.Contains(log, []byte("riting file `./"+told)) || bytes.Contains(log, []byte("riting file `"+told)))
			s.put(name, generated{File: file, By: texStep, Inline: inline, Recipe: recipes[name]})
			b.written[name] = !b.predicted // what is written once must not hold a guess
		}
	}
	maps.DeleteFunc(s.Files, func(name string, f generated) bool {
		_, written := run.Files[name]
		return !written && f.Recipe != nil && !f.Recipe.matchesPass(run)
	})
	s.Revealed = b.job.soughtLeftovers(run)
}

func found(run *runner.Result, name string) bool {
	return run.Trace.Has(name) && !slices.Contains(run.Removed, name)
}

// unwritten lists the files of TeX's that a pass did not write, but for those that
// may outlast a build: the .aux files of chapters, files with a recipe, and what a
// package keeps beside one of those under the same name, such as a checksum.
func (b *build) unwritten(run *runner.Result) (names []string) {
	chapters := b.job.chapterFiles(run.Files[b.job.name+".aux"].Data)
	made := map[string]bool{}
	for name, f := range b.state.Files {
		if f.Recipe != nil && stem(name) != b.job.name {
			made[stem(name)] = true
		}
	}
	for name, f := range b.state.Files {
		_, written := run.Files[name]
		outlasts := !f.Inline && (f.Recipe != nil || made[stem(name)] || slices.Contains(chapters, name))
		if f.By == texStep && !written && (!outlasts || !found(run, name)) {
			names = append(names, name)
		}
	}
	return names
}

// dropOutdated forgets, as a build begins, the files that its sources would not give.
func (b *build) dropOutdated() {
	s, sources := b.state, b.recipeView()
	updated := slices.ContainsFunc(s.RecipesUsed, func(was trace.Observation) bool { return sources.Repeat(was) != was })
	if updated {
		s.RecipesUsed = nil
	}
	maps.DeleteFunc(s.Files, func(_ string, f generated) bool {
		if f.Recipe != nil {
			return updated || !f.Recipe.matchesSources(sources, b.skeletons)
		}
		return f.Once && len(b.focus) > 0 // which saves the pass that would find it unwritten
	})
}

func stem(name string) string { return strings.TrimSuffix(name, filepath.Ext(name)) }

// chapterFiles lists the .aux files that an .aux file inputs.
func (j texJob) chapterFiles(aux []byte) (names []string) {
	for line := range bytes.Lines(aux) {
		if name, ok := inputOfAux(line); ok {
			names = append(names, j.written(name))
		}
	}
	return names
}

func inputOfAux(line []byte) (name string, ok bool) {
	rest, ok := bytes.CutPrefix(line, []byte(`\@input{`))
	if !ok {
		return "", false
	}
	inner, _, _ := bytes.Cut(rest, []byte("}"))
	return filepath.Clean(strings.ReplaceAll(string(inner), `"`, "")), true
}

// leftovers are what an earlier run by another tool may have left in the project.
// They are hidden from TeX, which would write them anew, but for those revealed.
func (j texJob) leftovers(revealed []string) []string {
	var names []string
	for _, ending := range slices.Concat(document.PassEndings, []string{".log", ".synctex", ".synctex.gz"}) {
		if name := j.name + ending; !slices.Contains(revealed, name) {
			if names = append(names, name); j.folder != "" && !slices.Contains(revealed, j.bare(name)) {
				names = append(names, j.bare(name))
			}
		}
	}
	return names
}

// soughtLeftovers lists the names of leftovers that a pass wanted and did not write.
// Such a file is the writer's own, as is a program's output that the paper lists.
// A pass that gave up had no time to write, so there only one counts that it died of.
func (j texJob) soughtLeftovers(run *runner.Result) []string {
	log := run.Files[j.name+".log"].Data
	return slices.DeleteFunc(j.leftovers(nil), func(name string) bool {
		own := j.written(j.bare(name))
		_, written := run.Files[own]
		return written || j.isOutput(own) || slices.Contains(run.Removed, name) || !run.Trace.Sought(name) ||
			texlog.Fatal(log) && !saysNotFound(log, j.bare(j.name), own[len(j.name):])
	})
}

// saysNotFound looks for the name and the extension apart, as the listings package prints them.
func saysNotFound(log []byte, name, ext string) bool {
	for line := range bytes.Lines(log) {
		if bytes.Contains(line, []byte("not found")) && bytes.Contains(line, []byte(name)) && bytes.Contains(line, []byte(ext)) {
			return true
		}
	}
	return false
}
