package compile

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"galley/compile/engine"
)

// texStep is the key of TeX's own step, and of the files that it wrote.
const texStep = "tex"

// state is what a document's last build left: the generated files, and what each
// program saw when it last ran. A stored state is never changed, only replaced.
type state struct {
	Files map[string]generated
	// Steps are keyed by the file that each makes.
	Steps map[string]*step
	// Output holds TeX's own results: its PDF, XDV or DVI file, and SyncTeX.
	Output map[string]engine.File
	// Sound says that the generated files come from a build with no errors.
	Sound bool
}

// generated is a file that one of the steps wrote.
type generated struct {
	engine.File
	By string
	// Fleeting marks what filecontents wrote. TeX must not find it again, or it
	// would keep the old text.
	Fleeting bool
	// Source identifies the picture that this is a conversion of.
	Source engine.Digest
}

func newState() *state { return &state{Files: map[string]generated{}, Steps: map[string]*step{}} }

func (s *state) clone() *state {
	return &state{Files: maps.Clone(s.Files), Steps: maps.Clone(s.Steps), Output: s.Output, Sound: s.Sound}
}

// filesFor gives the generated files that a step may see. TeX builds on its own,
// and the others start afresh.
func (s *state) filesFor(key string) map[string]engine.File {
	files := make(map[string]engine.File, len(s.Files))
	for name, f := range s.Files {
		if key == texStep && !f.Fleeting || key != texStep && f.By != key {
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

// dropFiles forgets what a step wrote, but for the files that keep names.
func (s *state) dropFiles(key string, keep func(name string) bool) {
	maps.DeleteFunc(s.Files, func(name string, f generated) bool { return f.By == key && (keep == nil || !keep(name)) })
}

// adoptPass takes over what a pass of TeX wrote. Its older files stay only while
// it still looks at them, as it does at a chapter left out by \includeonly.
func (s *state) adoptPass(job texJob, run *engine.Result, view *engine.View) {
	s.Sound = false
	found, log := run.Trace.Found(), run.Files[job.name+".log"].Data
	s.dropFiles(texStep, func(name string) bool {
		_, written := run.Files[name]
		return written || (found[name] || !run.Trace.Complete()) && !slices.Contains(run.Removed, name)
	})
	writesContents := bytes.Contains(log, []byte("riting file `"))
	for name, file := range run.Files {
		if job.isOutput(name) {
			continue
		}
		f := generated{File: file, By: texStep}
		f.Fleeting = writesContents && (bytes.Contains(log, []byte("riting file `./"+name+"'")) || bytes.Contains(log, []byte("riting file `"+name+"'")))
		if picture, ok := convertedFrom(name); ok {
			f.Source, _ = view.Digest(picture)
		}
		s.put(name, f)
	}
}

// convertedFrom names the EPS picture that the epstopdf package turns into name.
func convertedFrom(name string) (string, bool) {
	stem, ok := strings.CutSuffix(name, "-eps-converted-to.pdf")
	return stem + ".eps", ok
}

// dropOldConversions forgets the conversions of pictures that have changed. The
// package compares only times, and misses a picture replaced by an older one.
func (s *state) dropOldConversions(view *engine.View) {
	maps.DeleteFunc(s.Files, func(name string, f generated) bool {
		picture, ok := convertedFrom(name)
		if !ok {
			return false
		}
		now, _ := view.Digest(picture)
		return now != f.Source
	})
}

func (s *state) aux() map[string][]byte {
	aux := make(map[string][]byte, len(s.Files))
	for name, f := range s.Files {
		if !strings.HasPrefix(name, convertedName+".") {
			aux[name] = f.Data
		}
	}
	return aux
}
