package compile

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"galley/compile/texlog"
	"galley/compile/trace"
	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/project"
)

// A document may read another's .aux file, as the xr package does. The other is then
// typeset too, as a step of this build, so that its numbers are those of today.

const (
	codeExternalFailed = "external_document_failed"
	// externalStep, before a root's path, is the key of the files that it gave.
	externalStep = "document "
	// maxExternals is more than the volumes of a work that all refer to each other.
	maxExternals = 50
)

// auxFolder is where a document may be told that another's .aux file lies, with a slash after it, or "".
func (b *build) auxFolder() string {
	dir := cmp.Or(b.document.PackagesDir, b.document.AuxDir)
	if rel, err := filepath.Rel(b.dir(), dir); dir != "" && err == nil && rel != "." && project.Within(b.project.Root, dir) {
		return rel + "/"
	}
	return ""
}

// externalRoots lists the project's documents whose .aux file the last pass sought.
func (b *build) externalRoots() (found []document.Document) {
	own := b.job.chapterFiles(b.state.Files[b.job.name+".aux"].Data)
	read, _, missing := b.state.Steps[texStep].Trace.Names()
	for _, name := range slices.Concat(read, missing) {
		written := b.job.written(b.job.bare(name))
		if filepath.Ext(name) != ".aux" || written == b.job.name+".aux" || b.state.Files[written].By == texStep || slices.Contains(own, written) {
			continue
		}
		sources := b.sources()
		root := sources.Abs(stem(strings.TrimPrefix(name, b.auxFolder())) + ".tex")
		if _, ok := sources.Digest(root); !ok {
			continue
		}
		if doc, err := document.Find(b.project, root, ""); err == nil && doc.Root == root {
			doc.Job, doc.PackagesDir = "", "" // its .aux file is wanted under its own name
			found = append(found, doc)
		}
	}
	return found
}

// buildExternals brings up to date the documents that this one refers to, and those
// that they refer to. Each sees the .aux files of all the others.
func (b *build) buildExternals(ctx context.Context) (changed bool, err error) {
	if b.isExternal {
		return false, nil
	}
	wanted, states := b.externalRoots(), map[string]*state{}
	b.externals = nil
	for i := 0; i < len(wanted) && len(states) < maxExternals; i++ {
		doc := wanted[i]
		if states[doc.Root] != nil || doc.Root == b.document.Root {
			continue
		}
		other, err := b.buildExternal(ctx, doc)
		if err != nil {
			return false, err
		}
		states[doc.Root], b.externals = other.state, append(b.externals, other)
		wanted = append(wanted, other.externalRoots()...)
		files := other.auxFiles(b.dir(), func(f generated) bool { return f.By == texStep })
		if texlog.Fatal(other.state.Steps[texStep].Log) {
			files = map[string]trace.File{b.name(stem(doc.Root) + ".aux"): {}}
		}
		for name, file := range maps.Clone(files) {
			if filepath.IsLocal(name) {
				files[b.auxFolder()+name] = file
			}
		}
		// A chapter that both include keeps this document's numbers.
		maps.DeleteFunc(files, func(name string, _ trace.File) bool { return b.state.Files[name].By == texStep })
		changed = b.state.replaceFiles(externalStep+doc.Root, files) || changed
	}
	for root := range b.state.Externals {
		if states[root] == nil {
			changed = b.state.replaceFiles(externalStep+root, nil) || changed
		}
	}
	b.state.Externals = states
	return changed, nil
}

func (b *build) buildExternal(ctx context.Context, doc document.Document) (*build, error) {
	request := b.request
	request.Document, request.Job, request.Prelude, request.OneShot, request.Scratch = doc, "", "", true, true
	other, err := b.compiler.newBuild(ctx, request, b.waiters)
	if err != nil {
		return nil, err
	}
	other.isExternal, other.snapshot, other.clock = true, b.snapshot, b.clock
	other.admitted.Store(b.admitted.Load())
	// It gets no file of its own back, and of this document none that could be taken for one.
	for name, file := range b.auxFiles(other.dir(), func(f generated) bool { return f.By != externalStep+doc.Root }) {
		if old := b.state.Externals[doc.Root]; old == nil || old.Files[name].By != texStep {
			other.overlay[name] = file
		}
	}
	from := b.state.Externals[doc.Root]
	if from == nil {
		from = newState()
	}
	err = other.update(ctx, from)
	for _, pass := range other.passes {
		pass.Reason = b.project.Rel(doc.Root) + ": " + pass.Reason
		b.passes = append(b.passes, pass)
	}
	if err == nil {
		other.state.Output = nil
	}
	return other, err
}

// auxFiles gives some of the generated .aux files, by their names from dir.
func (b *build) auxFiles(dir string, wanted func(generated) bool) map[string]trace.File {
	files := map[string]trace.File{}
	for name, f := range b.state.Files {
		if rel, err := filepath.Rel(dir, filepath.Join(b.dir(), name)); err == nil && filepath.Ext(name) == ".aux" && wanted(f) {
			files[rel] = f.File
		}
	}
	return files
}

// addExternals adds to a result the inputs of the other documents, and their failures.
func (b *build) addExternals(r *Result) {
	for _, other := range b.externals {
		result := other.result(nil)
		for _, path := range result.Inputs {
			if !slices.Contains(r.Inputs, path) && filepath.Ext(path) != ".aux" {
				r.Inputs = append(r.Inputs, path)
			}
		}
		r.Sought = append(r.Sought, result.Sought...)
		first := slices.IndexFunc(result.Diagnostics, func(d diag.Diagnostic) bool { return d.Severity == diag.SeverityError })
		if texlog.Fatal(result.Log) && first >= 0 {
			d, root := result.Diagnostics[first], b.project.Rel(other.document.Root)
			r.Diagnostics = append(r.Diagnostics, diag.Diagnostic{
				Severity: diag.SeverityWarning, Code: codeExternalFailed, File: d.File, Line: d.Line,
				Message: fmt.Sprintf("%s does not build, so references into it are undefined: %s", root, d.Message),
				Hint:    "Run `galley build " + root + "` and mend its errors.",
			})
		}
	}
}

// lastExternals gives the other documents' files that the last build of doc read.
func (c *Compiler) lastExternals(doc document.Document) map[string]trace.File {
	files := map[string]trace.File{}
	for name, f := range c.lastState(doc).Files {
		if isExternalStep(f.By) {
			files[name] = f.File
		}
	}
	return files
}

func isExternalStep(key string) bool { return strings.HasPrefix(key, externalStep) }
