package runner

import (
	"bytes"
	_ "embed"
	"fmt"
	"maps"
	"os/exec"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"galley/compile/trace"
	"galley/internal/latex"
	"galley/internal/stamp"
)

// gateName is the named pipe that gateCode reads. TeX waits there until Galley closes
// the other end.
const gateName = "galley-gate.tex"

//go:embed gate.tex
var gateCode string

// gate is how an engine is stopped without being traced. Until it goes on, one file has a
// stand-in.
//
// A document stops at the end of \begin{document}. Its root is cut after that line, so
// that the C library cannot have read ahead, and the rest is appended later. A fragment
// stops in the stand-in of its varying file, which then inputs the real one.
type gate struct {
	// code goes before the command's own.
	code    string
	file    string
	standIn original
	// cut is the length of a root's stand-in. It is 0 for a varying file.
	cut int
	// whole says that the stand-in is the root itself, which has no such line.
	whole bool
}

// newGate gives nil for a command that cannot be parked.
func newGate(c *Command) *gate {
	// After shell escape any edit may matter to the preamble.
	if !c.TeX || !strings.HasPrefix(c.Args[len(c.Args)-1], `\`) || c.Plan.Preamble && c.Impure {
		return nil
	}
	wait := strings.ReplaceAll(gateCode, "\n", "")
	if c.Plan.Preamble {
		e := c.View.Find(c.Plan.Root)
		if !e.IsText(c.Plan.Root) {
			return nil
		}
		text := e.Bytes()
		g := &gate{code: `\ifdefined\AddToHook\AddToHook{begindocument/end}{` + wait + `}\fi`, file: c.Plan.Root, cut: len(text), whole: true}
		if body, ok := latex.Parse(string(text)).Document(); ok {
			if end := bytes.IndexByte(text[body.Body.From:], '\n'); end >= 0 {
				g.cut, g.whole = body.Body.From+end+1, false
			}
		}
		g.standIn = original{data: text[:g.cut], stamp: stamp.Stamp{Modified: e.Stamp.Modified}}
		return g
	}
	for _, name := range c.View.Overlaid() {
		if c.Plan.Pause != nil && c.View.Find(name).Type == trace.Regular && c.Plan.Pause(name) >= Always {
			code := fmt.Sprintf(`\def\galleygate{%s\csname @@input\endcsname "%s" }`, wait, name)
			return &gate{code: code, file: name, standIn: original{data: []byte(`\galleygate`)}}
		}
	}
	return nil
}

// install makes the pipe, and has cmd wait at it.
func (g *gate) install(cmd *exec.Cmd, f *folder) error {
	cmd.Args[len(cmd.Args)-1] = g.code + cmd.Args[len(cmd.Args)-1]
	return unix.Mkfifo(f.path(gateName), 0o600)
}

// history gives what an engine at the gate has observed, or nil if it may have taken
// the stand-in for the real file.
func (g *gate) history(w *inference) *trace.Segment {
	if g.whole {
		return w.segment("")
	}
	s := w.segment(g.file)
	s.Add(w.view.Observe(g.file, trace.Presence))
	if g.cut == 0 {
		return s
	}
	stillOpen := slices.Contains(slices.Collect(maps.Values(w.open)), g.file)
	if !stillOpen || w.reads[g.file] > 1 || w.observed[trace.Key{Name: g.file, Kind: trace.Size}] {
		return nil
	}
	source := &trace.Source{Name: g.file, Data: w.view.Find(g.file).Bytes()}
	s.Open(source)
	s.Fed(source, g.cut)
	return s
}
