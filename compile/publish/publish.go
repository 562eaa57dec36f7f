// Package publish puts a build's files where the writer expects them. Each file
// is replaced atomically, and only if it changed. A failed build never touches
// the last good PDF, and no file that the document reads is overwritten.
package publish

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"galley/compile"
	"galley/internal/diag"
	"galley/internal/project"
)

// CodeOutputIsInput is the code for an output whose name a source already has.
const CodeOutputIsInput = "output_is_input"

// Target says where one document's files go.
type Target struct {
	Project *project.Project
	// Root is the absolute path of the root file.
	Root string
	// PDF is an absolute path. The default is beside the root.
	PDF string
	// AuxDir, if set, is an absolute folder that gets the log and the generated files.
	AuxDir string
	// Aside, if set, names a folder in the cache that gets the PDF and the log,
	// for a build that must leave the writer's files alone.
	Aside string
}

// Files tells what was published. Paths are absolute.
type Files struct {
	// PDF is "" if TeX gave none.
	PDF string
	// Recovered says that PDF comes from a build with errors.
	Recovered bool
	Log       string
	Warnings  []diag.Diagnostic
}

// Publisher is safe for concurrent use.
type Publisher struct {
	dir string

	mu     sync.Mutex
	turns  int
	recent []*outlet // the most recently used is last
}

// keptOutlets bounds the memory of compressed SyncTeX pages, 10 MB for a long book.
const keptOutlets = 8

// outlet is the state of one target.
type outlet struct {
	key string
	dir string // the document's folder in the cache

	mu                sync.Mutex
	lastTurn          int
	last              Files
	packer            packer
	log, pdf, synctex delivery
}

// New makes a Publisher that keeps logs and receipts in dir.
func New(dir string) *Publisher { return &Publisher{dir: dir} }

// Prepare checks a target before its build starts, and returns the function that
// publishes the result. Of builds that overlap, the one prepared last stays.
func (p *Publisher) Prepare(t Target) (func(*compile.Result) (Files, error), error) {
	if err := t.settle(); err != nil {
		return nil, err
	}
	o, turn := p.outletFor(t)
	return func(result *compile.Result) (files Files, err error) {
		o.mu.Lock()
		defer o.mu.Unlock()
		if turn < o.lastTurn {
			return o.last, nil
		}
		if err := p.makeFolder(o.dir); err != nil {
			return files, err
		}
		if files, err = o.publish(t, result); err == nil {
			o.lastTurn, o.last = turn, files
		}
		return files, err
	}, nil
}

func (t *Target) job() string { return strings.TrimSuffix(filepath.Base(t.Root), filepath.Ext(t.Root)) }

// settle checks the paths that the user gave.
func (t *Target) settle() error {
	if info, err := os.Stat(t.PDF); strings.HasSuffix(t.PDF, "/") || err == nil && info.IsDir() {
		t.PDF = filepath.Join(t.PDF, t.job()+".pdf")
	}
	if t.PDF != "" && !strings.EqualFold(filepath.Ext(t.PDF), ".pdf") {
		return diag.Errorf(diag.CodeInvalidInput, "the output %s must end in .pdf, or be a folder", t.PDF)
	}
	for _, path := range []string{t.PDF, t.AuxDir} {
		if t.Project.ReadOnly && path != "" && project.Within(t.Project.Root, path) {
			return diag.Errorf(diag.CodeReadOnly, "the project is open read-only, so %s cannot be written; name a place outside it", path)
		}
	}
	if t.Project.ReadOnly && t.PDF == "" && t.Aside == "" {
		t.Aside = "read-only"
	}
	if t.AuxDir == "" {
		return nil
	}
	// A document chooses the names and contents of its generated files, so a
	// project must not also choose where they go.
	resolved, _ := t.Project.Readable(t.AuxDir)
	if project.Within(t.Project.Root, t.AuxDir) && !project.Within(t.Project.Root, resolved) {
		return diag.Errorf(diag.CodeOutsideProject, "%s is a link that leaves the project; if you mean it, pass --aux-dir %s", t.AuxDir, resolved)
	}
	t.AuxDir = resolved
	return nil
}

func (p *Publisher) outletFor(t Target) (*outlet, int) {
	dir := filepath.Join(p.dir, digest([]byte(t.Root+"\x00"+t.Aside)))
	key := strings.Join([]string{dir, t.PDF, t.AuxDir}, "\x00")
	p.mu.Lock()
	defer p.mu.Unlock()
	o := &outlet{key: key, dir: dir}
	if i := slices.IndexFunc(p.recent, func(o *outlet) bool { return o.key == key }); i >= 0 {
		o = p.recent[i]
		p.recent = slices.Delete(p.recent, i, i+1)
	} else if len(p.recent) == keptOutlets {
		p.recent = slices.Delete(p.recent, 0, 1)
	}
	p.recent = append(p.recent, o)
	p.turns++
	return o, p.turns
}

func (o *outlet) publish(t Target, result *compile.Result) (files Files, err error) {
	written := readReceipts(o.dir)
	defer func() { err = errors.Join(err, written.save()) }()

	files.Log = filepath.Join(o.dir, t.job()+".log")
	if t.AuxDir != "" {
		files.Log = filepath.Join(t.AuxDir, t.job()+".log")
		if files.Warnings, err = exposeAux(t, result, written); err != nil {
			return files, err
		}
	} else if err := o.log.make(files.Log, result.Log, update); err != nil {
		return files, err
	}
	if result.PDF == nil {
		return files, nil
	}

	good, warnings, err := o.pdfPath(t, result)
	if err != nil {
		return files, err
	}
	files.Warnings = append(files.Warnings, warnings...)
	recovered := unread(result, stem(good)+"-recovered")
	if !result.Success {
		files.PDF, files.Recovered = recovered, true
		written.note(recovered, result.PDF)
		return files, update(recovered, result.PDF)
	}

	files.PDF = good
	packed := make(chan error, 1)
	go func() {
		if t.Aside != "" || result.SyncTeX == nil {
			packed <- nil
			return
		}
		packed <- o.synctex.make(stem(good)+".synctex.gz", result.SyncTeX, o.packer.update)
	}()
	err = errors.Join(o.pdf.make(good, result.PDF, update), <-packed)
	if err == nil && written.ours(recovered) && os.Remove(recovered) == nil {
		written.forget(recovered)
	}
	return files, err
}

func (o *outlet) pdfPath(t Target, result *compile.Result) (string, []diag.Diagnostic, error) {
	switch {
	case t.Aside != "":
		return filepath.Join(o.dir, t.job()+".pdf"), nil, nil
	case t.PDF != "" && reads(result, t.PDF):
		return "", nil, diag.Errorf(CodeOutputIsInput, "the document reads %s, so it was not overwritten; choose another name with -o", t.Project.Rel(t.PDF))
	case t.PDF != "":
		return t.PDF, nil, nil
	}
	usual := stem(t.Root) + ".pdf"
	if !reads(result, usual) {
		return usual, nil, nil
	}
	other := unread(result, stem(t.Root)+"-typeset")
	return other, []diag.Diagnostic{{
		Severity: diag.SeverityWarning, Code: CodeOutputIsInput, File: t.Project.Rel(t.Root), Subject: filepath.Base(usual),
		Message: fmt.Sprintf("the document reads %s, so the result is written to %s", filepath.Base(usual), filepath.Base(other)),
		Hint:    "Rename that file, or name the output with -o.",
	}}, nil
}

func stem(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

// unread gives stem.pdf, numbered if the document reads a file of that name.
func unread(result *compile.Result, stem string) string {
	path := stem + ".pdf"
	for n := 2; reads(result, path); n++ {
		path = fmt.Sprintf("%s-%d.pdf", stem, n)
	}
	return path
}

// reads reports whether the build read the file at path, under any name.
func reads(result *compile.Result, path string) bool {
	target, err := os.Stat(path)
	if err != nil {
		return false
	}
	return slices.ContainsFunc(result.Inputs, func(input string) bool {
		// TeX's own files are most of the list, and none has an output's extension.
		if !strings.EqualFold(filepath.Ext(input), filepath.Ext(path)) {
			return false
		}
		info, err := os.Stat(input)
		return err == nil && os.SameFile(info, target)
	})
}
