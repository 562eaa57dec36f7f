// Package texlog turns the logs of a TeX run into diagnostics. A pure parser
// lists what the programs said. A second stage reads the sources to put each
// message where the writer must edit, once, without the errors that only follow
// from it. A clean log costs one pass over its lines and reads no source.
package texlog

import (
	"bytes"
	"path/filepath"
	"slices"

	"galley/internal/diag"
	"galley/internal/project"
)

// Run is what one build left behind.
type Run struct {
	// Log is the last pass's log. It may be cut short, or be the terminal's
	// output, if the engine was killed.
	Log []byte
	// Dir is the engine's working folder and Root the root file, both absolute.
	Dir, Root string
	Project   *project.Project
	// Read returns a file as the engine saw it, by its absolute path.
	Read func(abs string) ([]byte, bool)
	// Generated reports whether the build wrote the file.
	Generated func(abs string) bool
	// Refused lists the reads that the sandbox refused.
	Refused []string
	// Sources lists the project's files that were read, in order.
	Sources []string
	// Bibliography holds the logs of BibTeX, biber and makeindex.
	Bibliography []ToolLog
	// Abandoned, if set, is closed when nobody waits any more. Diagnose then returns nil.
	Abandoned <-chan struct{}
}

// ToolLog is the log of a program that ran between passes.
type ToolLog struct {
	Tool string
	Log  []byte
}

// Fatal reports whether the engine gave up before the end of the document.
func Fatal(log []byte) bool {
	// Only the memory statistics follow the message.
	const tail = 16 << 10
	marks := []string{" ==> Fatal error occurred", ": Emergency stop.\n", "\n! Emergency stop.\n", " TeX capacity exceeded, sorry [", "(That makes 100 errors; please try again.)"}
	return slices.ContainsFunc(marks, func(mark string) bool { return bytes.Contains(log[max(len(log)-tail, 0):], []byte(mark)) })
}

func (r *Run) abs(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(r.Dir, name)
}

func (r *Run) abandoned() bool {
	select {
	case <-r.Abandoned:
		return true
	default:
		return false
	}
}

// Skim is Diagnose from the logs alone, with no look at the sources.
func Skim(run Run) []diag.Diagnostic {
	run.Read = func(string) ([]byte, bool) { return nil, false }
	return Diagnose(run)
}

// Diagnose lists a run's faults in the order in which they were met.
func Diagnose(run Run) []diag.Diagnostic {
	sources := make(map[string]bool, len(run.Sources))
	for _, path := range run.Sources {
		sources[path] = true
	}
	entries, opened := parse(string(run.Log), func(name string) bool { return sources[run.abs(name)] })
	r := newReport(&run, opened)
	for i := range entries {
		if run.abandoned() {
			return nil
		}
		r.addEntry(&entries[i])
	}
	for _, log := range run.Bibliography {
		for _, e := range parseTool(log) {
			if run.abandoned() {
				return nil
			}
			r.addToolEntry(e)
		}
	}
	return r.finish()
}

// SameErrors reports whether two logs have errors, and the same ones at the same text.
func SameErrors(a, b []byte) bool {
	errorsOf := func(log []byte) (list [][2]context) {
		entries, _ := parse(string(log), func(string) bool { return false })
		for _, e := range entries {
			if e.kind == kindError {
				list = append(list, [2]context{e.source, {e.text, e.runaway}})
			}
		}
		return list
	}
	first := errorsOf(a)
	return len(first) > 0 && slices.Equal(first, errorsOf(b))
}
