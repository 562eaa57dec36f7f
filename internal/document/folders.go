package document

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"galley/internal/lazy"
	"galley/internal/project"
)

// WorkDir is the folder that TeX runs in, from which the document's paths count.
func (d Document) WorkDir() string { return cmp.Or(d.Dir, filepath.Dir(d.Root)) }

// workDirFor gives the folder above a root from which its paths count, or "" for
// its own. That folder must hold files that the root's lacks, and lack none it holds.
func (f *finder) workDirFor(root string) string {
	dir := filepath.Dir(root)
	if dir == f.project.Root || !slices.ContainsFunc(f.summary(root).steps, func(st step) bool { return st.kind == stepBegin || st.kind == stepClass }) ||
		f.summary(root).parent != "" {
		return ""
	}
	return lazy.Entry(&f.workDirs, root, func() (chosen string) {
		found, lacking := f.namesFrom(root, dir)
		for _, above := range f.upwards(dir)[1:] {
			if len(lacking) == 0 {
				break
			}
			if there, lacks := f.namesFrom(root, above); overlap(there, lacking) && !overlap(lacks, found) {
				chosen, found, lacking = above, there, lacks
			}
		}
		return chosen
	})
}

func overlap(a, b []string) bool {
	slices.Sort(b)
	return slices.ContainsFunc(a, func(name string) bool { _, found := slices.BinarySearch(b, name); return found })
}

// namesFrom sorts the names of a document's sources and pictures by whether TeX
// would find them from dir.
func (f *finder) namesFrom(root, dir string) (found, lacking []string) {
	w := f.walk(Document{Root: root, Dir: dir}, allFiles)
	prefixes := []string{""}
	for _, path := range w.files {
		prefixes = append(prefixes, f.summary(path).pictureDirs...)
	}
	for _, file := range w.Files {
		for _, read := range file.Reads {
			switch {
			case read.File == nil:
				lacking = append(lacking, read.Dir+read.Path)
			case read.Kind != Package || strings.Contains(read.Path, "/") || dir == filepath.Dir(root):
				found = append(found, read.Dir+read.Path) // a bare class's name may mean an installed one
			}
		}
		for _, st := range f.summary(file.Path).steps {
			if kindsRead[st.kind] == Package && (strings.Contains(st.Path, "/") || dir != filepath.Dir(root)) && w.locateStep(st, &scope{}) == "" {
				lacking = append(lacking, st.Path)
			}
		}
		for _, name := range f.summary(file.Path).pictures {
			if w.locate(w.texDirs, []string{name, name + ".pdf", name + ".png", name + ".jpg", name + ".eps"}, prefixes...) != "" {
				found = append(found, name)
			} else {
				lacking = append(lacking, name)
			}
		}
	}
	return found, lacking
}

// packagesDir gives the output folder if a package is told of it, as minted is by
// its option outputdir, or if the preamble's paths count from it. given is where the user or latexmkrc has TeX write, or "".
func (f *finder) packagesDir(doc Document, given string) string {
	var named *regexp.Regexp
	if rel, err := filepath.Rel(doc.WorkDir(), given); given != "" && err == nil && rel != "." && utf8.ValidString(rel+doc.JobName()) {
		named = regexp.MustCompile(`(?m)^[^%\n]*(?:(?:dir|folder|directory|path)\s*=\s*\{?(?:\./)?` + regexp.QuoteMeta(rel) + `/?\s*[,\]}\r\n]|[{ ](?:\./)?` +
			regexp.QuoteMeta(rel) + `/(?:\\jobname|` + regexp.QuoteMeta(doc.JobName()) + `\.))`)
	}
	t := f.treeOf(doc.Root, preambleOnly)
	for _, file := range t.Files {
		for _, st := range f.summary(file.Path).steps {
			for _, option := range st.options {
				if key, value, _ := strings.Cut(option, "="); st.Path == "minted" && strings.TrimSpace(key) == "outputdir" && given == "" && !strings.Contains(value, `\`) {
					return f.outputFolder(doc, project.From(doc.WorkDir(), strings.Trim(value, " {}")))
				}
			}
		}
		if named != nil {
			if text, err := f.project.ReadFile(file.Path); err == nil && (named.Match(text) || f.countsFrom(given, doc.WorkDir(), text)) {
				return f.outputFolder(doc, given)
			}
		}
	}
	return ""
}

var pathUpwards = lazy.Regexp(`(?m)^[^%\n]*\{(\.\./[\w./-]*\w)/`)

// countsFrom reports whether a source names a folder that is found from the output folder, where
// TeX looks first, and not from its own.
func (f *finder) countsFrom(output, own string, text []byte) bool {
	isThere := func(dir string, path []byte) bool {
		dir = filepath.Join(dir, string(path))
		return f.resolve(dir) != "" && !f.list(dir).empty()
	}
	return slices.ContainsFunc(pathUpwards().FindAllSubmatch(text, -1), func(m [][]byte) bool { return isThere(output, m[1]) && !isThere(own, m[1]) })
}

// searchDir settles a document's SearchDir. Outside `galley latexmk` only latexmkrc names
// it, since --aux-dir merely gets copies.
func (f *finder) searchDir(doc Document) string {
	dir := doc.SearchDir
	if f.options.LatexmkrcDir != "" {
		dir = doc.AuxDir
	}
	if dir == "" {
		return ""
	}
	if resolved, ok := f.project.InputFolder(dir); ok {
		return f.outputFolder(doc, resolved)
	}
	return ""
}

// outputFolder gives dir if it is a folder of the project that TeX can be told of.
func (f *finder) outputFolder(doc Document, dir string) string {
	if dir == doc.WorkDir() || !project.Within(f.project.Root, dir) || !project.Searchable(f.project.Rel(dir)) {
		return ""
	}
	return dir
}
