package compile

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"galley/compile/runner"
	"galley/compile/texlog"
	"galley/compile/trace"
	"galley/internal/diag"
	"galley/internal/lazy"
	"galley/internal/project"
)

// Codes of the diagnostics that come from how programs ran, not from their logs.
const (
	codeToolFailed = "tool_failed"
	codeNoPages    = "no_pages"
)

// step is the last run of one program.
type step struct {
	Tool                        string
	Trace                       trace.Trace
	Log                         []byte
	Exit                        int
	RefusedReads, RefusedWrites []string
	// Dir is the folder that it ran in, from TeX's.
	Dir string
	// Ignored says that its failure does not matter, and its log is left out.
	Ignored bool
	// Terminal is kept only if the program failed.
	Terminal []byte
}

func newStep(tool string, run *runner.Result, log []byte) *step {
	s := &step{Tool: tool, Trace: run.Trace, Log: log, Exit: run.Exit, RefusedReads: run.RefusedReads, RefusedWrites: run.RefusedWrites}
	if run.Exit != 0 {
		s.Terminal = run.Terminal
		for _, child := range run.Children {
			s.RefusedReads = slices.Concat(s.RefusedReads, child.Refused)
		}
	}
	return s
}

func newTeXStep(tool string, job texJob, run *runner.Result) *step {
	log := run.Files[job.name+".log"].Data
	// A program that is killed takes the end of its log with it.
	if run.Exit > 1 && len(run.Terminal) > 0 && !bytes.Contains(log, []byte("Here is how much of")) || len(log) == 0 {
		log = run.Terminal
	}
	return newStep(tool, run, log)
}

// report turns the last runs of a request's programs into diagnostics.
type report struct {
	*session
	job   texJob
	view  *trace.View
	tex   *step
	tools []*step
	// generated reports whether a name is a file that a program wrote.
	generated func(name string) bool
	// revealed names the files that look like leftovers, but are the writer's.
	revealed []string
}

// abs gives the file that the user knows by one of the View's names.
func (r report) abs(name string) string {
	if name == r.job.file {
		return r.document.Root
	}
	return r.view.Abs(name)
}

func (r report) diagnostics() []diag.Diagnostic {
	run := texlog.Run{
		Log: r.tex.Log, Dir: r.dir(), Root: r.view.Abs(r.job.file), Project: r.project,
		Read:      r.view.Read,
		Generated: func(abs string) bool { return r.generated(r.name(abs)) },
		Refused:   r.tex.RefusedReads,
	}
	read, _, _ := r.tex.Trace.Names()
	for _, name := range read {
		if !r.generated(name) {
			run.Sources = append(run.Sources, r.view.Abs(name))
		}
	}
	for _, tool := range r.tools {
		if !tool.Ignored {
			run.Refused = slices.Concat(run.Refused, tool.RefusedReads)
			run.Bibliography = append(run.Bibliography, texlog.ToolLog{Tool: tool.Tool, Log: tool.Log})
		}
	}
	list := r.diagnose(run)
	alias, root := r.project.Rel(run.Root), r.project.Rel(r.document.Root)
	for i := range list {
		if list[i].File == alias {
			list[i].File = root
		}
	}
	for _, path := range r.tex.RefusedWrites {
		list = append(list, r.failure(CodeWriteRefused, "the document tried to write "+path+", which is outside its scratch folder",
			"Write to a relative path inside the project; Galley keeps such files with the build's auxiliary files."))
	}
	// A program may fail in a way that its log does not show.
	for _, s := range append([]*step{r.tex}, r.tools...) {
		if s.Exit == 0 || s.Ignored || s.tellsOfFailure() {
			continue
		}
		failure := r.failure(codeToolFailed, fmt.Sprintf("%s failed: %s", s.Tool, lastWords(s.Terminal, s.Exit)), s.hint())
		if s.drawsPictures() { // and so is why TeX misses them
			list = slices.Insert(list, 0, failure)
		} else if diag.Count(list, diag.SeverityError) == 0 {
			list = append(list, failure)
		}
	}
	// What a run warns of before it gives up depends on the auxiliary files that
	// it happened to start with.
	if texlog.Fatal(r.tex.Log) {
		list = slices.DeleteFunc(list, func(d diag.Diagnostic) bool { return d.Severity != diag.SeverityError && d.Code != diag.ReadRefused })
	}
	return list
}

// tellsOfFailure reports whether the log parser has accounted for the step's exit
// status. BibTeX also counts as errors what a writer can live with, such as a
// draft with no citations yet.
func (s *step) tellsOfFailure() bool {
	return strings.Contains(s.Tool, "bibtex") && s.Exit <= 2 && bytes.Contains(s.Log, []byte("error message"))
}

func (r report) failure(code, message, hint string) diag.Diagnostic {
	return diag.Diagnostic{Severity: diag.SeverityError, Code: code, Message: message, File: r.project.Rel(r.document.Root), Hint: hint}
}

func (s *step) drawsPictures() bool { return s.Tool == "mpost" || s.Tool == "asy" }

func (s *step) hint() string {
	if s.Tool != "gs" {
		return ""
	}
	return "An EPS picture or the PostScript of a package is broken, or is written for another driver than dvips; for that, try --engine."
}

// complaint matches the line in which Ghostscript, MetaPost, xindy, dvipdfmx or Python says what is wrong.
var complaint = lazy.Regexp(`(?m)\bError: (/\w+ in .*)|^! (.*\n)(?s:.*?)^(l\.\d+.*)|^ERROR: (.*)|dvipdfmx:fatal: (.*)|^\s*(\w+Error: .*)`)

// lastWords quotes a program's complaint, or else the end of what it printed.
func lastWords(terminal []byte, exit int) string {
	const mostLines, mostBytes = 4, 600
	if m := complaint().FindSubmatch(terminal); m != nil {
		if terminal = bytes.Join(m[1:], nil); len(m[1]) > 0 {
			name, operator, _ := strings.Cut(string(m[1][1:]), " in ")
			terminal = fmt.Appendf(nil, "the PostScript error %q at %s", name, strings.Trim(operator, "-\r"))
		}
	}
	lines := strings.FieldsFunc(string(terminal[max(len(terminal)-mostBytes, 0):]), func(r rune) bool { return r == '\n' })
	words := strings.Join(lines[max(len(lines)-mostLines, 0):], " / ")
	return cmp.Or(strings.ToValidUTF8(strings.TrimSpace(words), "?"), fmt.Sprintf("exit status %d", exit))
}

// stopped adds the errors so far to the error that stopped TeX.
func (r report) stopped(err error) error {
	stopped := *diag.From(err)
	if len(stopped.Diagnostics) > 0 {
		return err // the cause of a loop is known, and the log is full of what follows from it
	}
	stopped.Diagnostics = slices.DeleteFunc(r.diagnostics(), func(d diag.Diagnostic) bool {
		return d.Severity != diag.SeverityError || d.Code == codeToolFailed
	})
	return &stopped
}

// inputs lists the files that the programs read, and those of the project that
// they sought in vain.
func (r report) inputs() (inputs, sought []string) {
	listed, stale := map[string]bool{}, r.job.leftovers(r.revealed)
	add := func(list *[]string, path string) {
		if !listed[path] {
			listed[path] = true
			*list = append(*list, path)
		}
	}
	for _, s := range append([]*step{r.tex}, r.tools...) {
		read, installed, missing := s.Trace.Names()
		for _, names := range [][]string{read, missing} {
			for i, name := range names {
				if !filepath.IsAbs(name) {
					names[i] = filepath.Join(s.Dir, name)
				}
			}
		}
		for _, name := range slices.Concat(read, installed) {
			if !r.generated(name) && name != r.job.bare(r.job.name)+".log" && !strings.HasPrefix(name, convertedName+".") {
				add(&inputs, filepath.Clean(r.abs(name)))
			}
		}
		for _, name := range missing {
			if path := r.abs(name); project.Within(r.project.Root, path) && !r.generated(name) && !slices.Contains(stale, name) && name != plainPictures {
				add(&sought, path)
			}
		}
	}
	return inputs, sought
}
