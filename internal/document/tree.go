package document

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"galley/internal/latex"
	"galley/internal/lazy"
	"galley/internal/project"
)

// maxNesting is above the 15 files that TeX Live can have open at once.
const maxNesting = 32

// tree is what a file and those it reads amount to, were it the root.
type tree struct {
	// Model has the files' content only if Load made the tree.
	Model
	// files are the paths of Files, without classes and packages.
	files []string
	// class is the document's class, and classFile the file that names it.
	class, classFile string
	// classes are the first that is named, and the first that each of them loads in turn.
	classes []string
	// beginFile holds the \begin{document}, if begins.
	beginFile string
	begins    bool
	// computed says that a macro makes the name of some input.
	computed bool
	// preamble holds what surely runs before \begin{document}.
	preamble []step
}

type treeKey struct {
	root   string
	extent extent
}

func (t *tree) reads(path string) bool { return t.byPath[path] != nil }

// extent says how much of a document a walk takes in.
type extent uint8

const (
	preambleOnly extent = iota // up to \begin{document}
	allFiles
	allContent // and each File gets its content
)

// treeOf follows a file's inputs, once in a request.
func (f *finder) treeOf(root string, extent extent) *tree {
	return lazy.Entry(&f.trees, treeKey{root, extent}, func() *tree { return f.walk(Document{Root: root}, extent).tree })
}

// walker follows inputs by the rules of TeX and of the package import.
type walker struct {
	*finder
	*tree
	extent           extent
	texDirs, bibDirs []string
	// inputPath holds the folders of the writer's own \input@path.
	inputPath []string
}

func (f *finder) walk(doc Document, extent extent) *walker {
	w := f.newWalker(doc)
	w.extent = extent
	w.visit(&File{Path: doc.Root}, scope{})
	return w
}

func (f *finder) newWalker(doc Document) *walker {
	if doc.TeXInputs == nil && doc.BibInputs == nil {
		config := f.settingsFor(filepath.Dir(doc.Root))
		doc.TeXInputs, doc.BibInputs = config.texInputs, config.bibInputs
	}
	if doc.Dir == "" {
		doc.Dir = f.workDirFor(doc.Root)
	}
	dir := doc.WorkDir()
	w := &walker{
		finder: f, tree: &tree{Model: Model{Document: doc, byPath: map[string]*File{}}},
		texDirs: f.searchFolders(dir, doc.TeXInputs, "TEXINPUTS"), bibDirs: f.searchFolders(dir, doc.BibInputs, "BIBINPUTS"),
	}
	if doc.SearchDir != "" {
		w.texDirs, w.bibDirs = append(w.texDirs, doc.SearchDir), append(w.bibDirs, doc.SearchDir)
	}
	return w
}

// searchFolders lists folders in a build's order: the project's own search path,
// then the caller's variable, in which an empty entry stands for the root's folder.
func (f *finder) searchFolders(rootDir string, paths []string, variable string) (dirs []string) {
	for _, path := range paths {
		dir, deep := strings.CutSuffix(path, "//")
		f.eachFolder(dir, func(dir string) bool {
			dirs = append(dirs, dir)
			return deep
		})
	}
	added, _ := f.project.SearchPath(rootDir, nil, f.project.Getenv(variable))
	for dir := range strings.SplitSeq(added, ":") {
		dirs = append(dirs, project.From(rootDir, dir))
	}
	return dirs
}

// scope is what a file inherits from those that read it.
type scope struct {
	// imports are the folders of the enclosing imports as TeX spells them, innermost first.
	imports []string
	guarded bool
	depth   int
}

// imported puts the folder of the innermost import before a name.
func (s *scope) imported(name string) string {
	if len(s.imports) == 0 {
		return name
	}
	return s.imports[0] + name
}

// enter records a file, and gives its summary.
func (w *walker) enter(file *File) *summary {
	file.InBody, w.byPath[file.Path] = w.begins, file
	if w.extent == allContent {
		if file.content, file.Err = cached(w.finder, &contentCache, file.Path, newContent); file.Err != nil {
			file.content, _ = newContent(w.project.Rel(file.Path), nil) // an empty file is valid text
		}
		return file.summary
	}
	if KindOf(file.Path) == Bibliography {
		return &summary{}
	}
	return w.summary(file.Path)
}

var kindsRead = map[stepKind]Kind{stepInput: Text, stepClass: Package, stepPackage: Package, stepBibliography: Bibliography}

func (w *walker) visit(file *File, outer scope) {
	s := w.enter(file)
	if file.Parent != nil && KindOf(file.Path) == Bibliography {
		w.Bibliographies = append(w.Bibliographies, file)
		return
	}
	w.Files = append(w.Files, file)
	if !file.IsPackage() {
		w.files = append(w.files, file.Path)
		w.computed = w.computed || s.computed
	}
	if s.hasClass && w.classFile == "" && !w.begins {
		w.class, w.classFile = s.class, file.Path
	}
	for _, st := range s.steps {
		if w.begins && w.extent == preambleOnly {
			return
		}
		inner := scope{outer.imports, outer.guarded || st.guarded, outer.depth + 1}
		if !inner.guarded && !w.begins {
			w.preamble = append(w.preamble, st)
		}
		if st.kind == stepClass && (w.classes == nil || filepath.Base(file.Path) == path.Base(w.classes[len(w.classes)-1])+".cls") {
			w.classes = append(w.classes, st.Path)
		}
		if st.kind == stepBegin && !w.begins {
			w.begins, w.beginFile = true, file.Path
		}
		path := w.locateStep(st, &inner)
		read := Read{Input: st.Input, Kind: kindsRead[st.kind], File: w.byPath[path]}
		if read.Kind == Unknown || read.Kind == Package && path == "" || inner.depth > maxNesting {
			continue // most classes and packages are TeX Live's
		}
		if path != "" && read.File == nil {
			read.File, read.First = &File{Path: path, Parent: file, At: st.Span, Imports: inner.imports}, true
			w.visit(read.File, inner)
		}
		file.Reads = append(file.Reads, read)
	}
}

// locateStep gives the file that a step reads, or "". An import adds its folder to s.
func (w *walker) locateStep(st step, s *scope) string {
	var names []string
	switch st.kind {
	case stepClass:
		names = []string{st.Path + ".cls"}
	case stepPackage:
		names = []string{st.Path + ".sty"}
	case stepInput:
		if strings.ContainsAny(st.Dir+st.Path, `\#`) {
			w.computed = true
			return ""
		}
		if names = s.follow(st.Input).Candidates(); st.Primitive {
			return w.locate(w.texDirs, names, "")
		}
	case stepBibliography:
		// The package subfiles makes the name relative to the subfile.
		return w.locate(w.bibDirs, []string{strings.TrimSuffix(st.Path, ".bib") + ".bib", st.Path}, s.imported(""), "")
	case stepInputPath:
		w.inputPath = st.options
	case stepBegin, stepCommand:
	}
	if len(s.imports) > 0 {
		return w.locate(w.texDirs, names, slices.Concat(s.imports, w.inputPath, []string{""})...)
	}
	return w.locate(w.texDirs, names, append([]string{""}, w.inputPath...)...)
}

// follow gives the plain \input that an import comes to, and enters its folder.
func (s *scope) follow(in latex.Input) latex.Input {
	if strings.HasPrefix(in.Command, "subfile") {
		in.Dir, in.Path = path.Split(in.Path)
	} else if !strings.HasSuffix(in.Command, "import") && !strings.HasSuffix(in.Command, "from") {
		return in
	}
	if strings.HasPrefix(in.Command, "sub") {
		in.Dir = s.imported(in.Dir)
	}
	if in.Dir != "" {
		in.Dir = strings.TrimRight(in.Dir, "/") + "/"
	}
	s.imports = slices.Concat([]string{in.Dir}, s.imports)
	return latex.Input{Path: in.Dir + in.Path}
}

// locate puts each prefix before the names in turn, as LaTeX does, and tries all
// of the names in one folder before the next, as kpathsea does.
func (w *walker) locate(dirs, names []string, prefixes ...string) string {
	for _, prefix := range prefixes {
		for _, dir := range dirs {
			for _, name := range names {
				if name = prefix + name; strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../") {
					dir = w.WorkDir() // such a name is not looked for along the search path
				}
				if path := project.From(dir, name); w.exists(path) && w.resolve(path) != "" {
					return path
				}
			}
		}
	}
	return ""
}
