package compile

import (
	"path/filepath"
	"slices"
	"strings"

	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/project"
)

// Result is a finished build. A broken document is a Result too. Callers must
// not change its slices and maps, which later results may share.
type Result struct {
	// Success means a PDF and no errors.
	Success bool
	// Engine is the request's, unless that was a guess and a class asked for another.
	Engine document.Engine
	// PDF is nil if TeX gave none. It may be there in spite of errors.
	PDF   []byte `json:"-"`
	Pages int
	// SyncTeX is uncompressed, and names the project's files by absolute path.
	SyncTeX []byte `json:"-"`
	Log     []byte `json:"-"`
	// Aux holds the generated files (.aux, .bbl, .blg, .nav, ...) by their
	// path from the root's folder.
	Aux         map[string][]byte `json:"-"`
	Diagnostics []diag.Diagnostic
	// Passes is empty when nothing had changed.
	Passes []Pass
	// Inputs are the absolute paths of the files read, TeX's own included.
	Inputs []string
	// Sought are the absolute paths in the project that were looked for in vain.
	Sought []string
}

// generatedPrefix sets the names of Aux apart from those of a result's own three files.
const generatedPrefix = "aux/"

// EachFile gives what the result's JSON leaves out, and SetFile puts it back.
func (r *Result) EachFile(give func(name, mimeType string, data []byte)) {
	if r.PDF != nil {
		give("pdf", "application/pdf", r.PDF)
	}
	give("synctex", "text/plain", r.SyncTeX)
	give("log", "text/plain", r.Log)
	for name, data := range r.Aux {
		give(generatedPrefix+name, "application/octet-stream", data)
	}
}

// SetFile takes one of the files that EachFile gave.
func (r *Result) SetFile(name string, data []byte) {
	if own := map[string]*[]byte{"pdf": &r.PDF, "synctex": &r.SyncTeX, "log": &r.Log}[name]; own != nil {
		*own = data
		return
	}
	if r.Aux == nil {
		r.Aux = map[string][]byte{}
	}
	r.Aux[strings.TrimPrefix(name, generatedPrefix)] = data
}

// WatchList gives what the build read or sought, and the files that may name its root,
// engine or search paths.
func (r *Result) WatchList(p *project.Project, doc document.Document) []string {
	files := slices.Concat(r.Inputs, r.Sought)
	// While the output folder holds no input, TeX does not look there.
	for _, path := range r.Sought {
		if name, ok := strings.CutPrefix(path, doc.WorkDir()+"/"); ok && doc.SearchDir != "" && !project.Within(doc.SearchDir, path) && !document.IsByProduct(name) {
			files = append(files, filepath.Join(doc.SearchDir, name))
		}
	}
	for _, dir := range []string{p.Root, filepath.Dir(doc.Root), doc.WorkDir()} {
		for _, name := range document.SettingsFiles {
			files = append(files, filepath.Join(dir, name))
		}
	}
	return files
}
