package latexmk

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"galley/compile"
	"galley/compile/publish"
	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/output"
	"galley/internal/platform"
	"galley/internal/project"
)

// Request names one file of a command line. Its paths are absolute.
type Request struct {
	Choices
	File string `json:"file"`
	// Dir is where latexmk would run TeX, and Started where the command was run.
	Dir     string `json:"dir"`
	Started string `json:"started"`
}

// Job is a request whose document has been found.
type Job struct {
	Request
	Document document.Document
	// Watching says that -pvc follows the files, and would take a new date for a new PDF.
	Watching bool
	// began precedes all that the job's build reads.
	began time.Time
}

// Find reads the settings, and so learns where the request's files belong.
func (r Request) Find(p *project.Project) (Job, error) {
	began, o := time.Now(), r.options(r.Started)
	o.Alone, o.Dir, o.Pretex, o.Job = true, r.Dir, r.Pretex, strings.ReplaceAll(r.JobName, "%A", stem(r.File))
	if _, err := p.Resolve(r.Dir); err != nil {
		o.Dir = filepath.Dir(r.File) // TeX could read nothing there
	}
	if r.OutDir != "" {
		o.OutDir = project.From(r.Dir, r.OutDir)
	}
	if r.AuxDir != "" {
		o.AuxDir = project.From(r.Dir, r.AuxDir)
	}
	doc, err := document.FindWith(p, r.File, o)
	confine := func(dir, flag string, own bool) {
		if _, inside := p.InputFolder(dir); err == nil && !inside && dir != "" && !own {
			err = diag.Errorf(diag.CodeOutsideProject, "a latexmkrc sends files to %s, which is not a folder of the project; if you mean it, pass %s", dir, flag)
		}
	}
	confine(doc.OutDir, "-outdir", r.OwnOutDir)
	confine(doc.AuxDir, "-auxdir", r.OwnAuxDir || doc.AuxDir == doc.OutDir)
	if err != nil {
		doc = document.Document{Root: r.File, Job: o.Job, OutDir: o.OutDir, AuxDir: o.AuxDir}
	}
	return Job{Request: r, Document: doc, began: began}, err
}

// Places is Find for a caller that wants only the names of files. If the settings are
// at fault, which a build will say, they are those that the flags alone give.
func (r Request) Places(p *project.Project) Job {
	job, _ := r.Find(p)
	return job
}

// Name is that of the job's files, without an extension.
func (j Job) Name() string { return cmp.Or(j.Document.Job, stem(j.Document.Root)) }

// OutDir is the folder of the PDF and the SyncTeX file.
func (j Job) OutDir() string { return cmp.Or(j.Document.OutDir, j.Dir) }

// AuxDir is the folder of the log and the other generated files.
func (j Job) AuxDir() string { return cmp.Or(j.Document.AuxDir, j.OutDir()) }

// PDF is the path of the result.
func (j Job) PDF() string { return filepath.Join(j.OutDir(), j.Name()+".pdf") }

func (j Job) auxFile(ending string) string { return filepath.Join(j.AuxDir(), j.Name()+ending) }

// Outcome is a build as latexmk would tell of it.
type Outcome struct {
	publish.Files
	Diagnostics []diag.Diagnostic
	// Transcript is for standard output, and Deps is the rule for make.
	Transcript, Deps []byte
}

// Target says where the job's files go.
func (j Job) Target(p *project.Project) publish.Target {
	return publish.Target{Project: p, Root: j.Document.Root, Job: j.Name(), PDF: j.PDF(), AuxDir: j.AuxDir()}
}

// Publish leaves those of a build's files that latexmk would, by calling finish.
// cache is the folder of the gate's ledger.
func (j Job) Publish(p *project.Project, cache string, built *compile.Result, finish func(*compile.Result) (publish.Files, error)) (Outcome, error) {
	if err := j.checkBibliography(built); err != nil {
		return Outcome{}, err
	}
	left := *built
	left.Aux = j.copies(built.Aux)
	var paths []string
	for name := range left.Aux {
		paths = append(paths, filepath.Join(j.AuxDir(), name))
	}
	// An earlier build may have read one of them, such as the .aux file of a chapter
	// that \includeonly left out.
	output.Forget(cache, p, j.Document.Root, paths, built.Inputs)
	inputs := texInputs(p, built.Inputs)
	left.Aux[j.Name()+".fls"] = j.recording(inputs, left.Aux)
	// One that is there is kept current, or a viewer would jump to wrong places.
	if !j.SyncTeX && !j.Document.SyncTeX && platform.Stat(filepath.Join(j.OutDir(), j.Name()+".synctex.gz")).Mode == 0 {
		left.SyncTeX = nil
	}
	// Without one of its settings, the PDF is not the document that was asked for.
	faithful := diag.Count(j.Document.Warnings, diag.SeverityError) == 0
	if left.Success = built.Success || j.PastErrors && faithful; !left.Success {
		left.PDF = nil
	}

	pdf, log := platform.Stat(j.PDF()), platform.Stat(j.auxFile(".log"))
	files, err := finish(&left)
	if err != nil {
		return Outcome{}, err
	}
	replaced := pdf != platform.Stat(j.PDF()) || log != platform.Stat(j.auxFile(".log"))
	if built.Success && !j.Watching {
		keepNewerThan(files.PDF, inputs, j.began)
	}
	out := Outcome{Files: files, Transcript: j.transcript(built, replaced)}
	out.Diagnostics = append(append(out.Diagnostics, built.Diagnostics...), files.Warnings...)
	if j.Deps {
		out.Deps = j.dependencies(inputs, j.Started, j.PhonyDeps)
	}
	return out, nil
}

// keepNewerThan dates a PDF anew if an edit has left its bytes as they were, since make
// would else take it for out of date forever. An edit since the build began may not be in it.
func keepNewerThan(pdf string, inputs []string, began time.Time) {
	var edited time.Time
	for _, path := range inputs {
		if input, err := os.Stat(path); err == nil && input.ModTime().After(edited) {
			edited = input.ModTime()
		}
	}
	if info, err := os.Lstat(pdf); err == nil && info.Mode().IsRegular() && edited.After(info.ModTime()) && edited.Before(began) {
		_ = os.Chtimes(pdf, time.Time{}, time.Now()) // at worst make asks for another build
	}
}

// copies picks the generated files to leave: those that a build ignores, or reads only as
// latexmk would. It would take the others, such as a sorted index, a converted picture or
// what filecontents wrote, for the writer's, and print them when they are out of date.
func (j Job) copies(generated map[string][]byte) map[string][]byte {
	copies := map[string][]byte{}
	for name, data := range generated {
		// TeX knows a root with an odd name by another.
		if ending, ok := strings.CutPrefix(name, j.Document.JobName()+"."); ok {
			name = j.Name() + "." + ending
		}
		if ext := filepath.Ext(name); ext == ".aux" || ext == ".bbl" || slices.Contains(document.ToolLogEndings, ext) || slices.Contains(document.PassEndings, strings.TrimPrefix(name, j.Name())) {
			copies[name] = data
		}
	}
	return copies
}

// checkBibliography refuses a build under -bibtex- whose pages depend on BibTeX's having run.
func (j Job) checkBibliography(built *compile.Result) error {
	for name, data := range built.Aux {
		if j.NoBibTeX && filepath.Ext(name) == ".bbl" && !bytes.Equal(data, readRecord(filepath.Join(j.AuxDir(), name))) {
			return diag.Errorf(diag.CodeInvalidInput, "-bibtex- cannot be honoured: %s is missing or out of date, and Galley always makes it afresh; drop the flag", name)
		}
	}
	return nil
}

// shown spells a path from the folder in which TeX runs.
func (j Job) shown(path string) string { return relative(j.Document.WorkDir(), path) }

// relative gives a path from dir if it lies there, and else leaves it absolute.
func relative(dir, path string) string {
	if rel, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(rel) {
		return rel
	}
	return path
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
