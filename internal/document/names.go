package document

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"galley/internal/lazy"
	"galley/internal/project"
)

// Kind is what a file's extension says that it holds.
type Kind uint8

// The kinds of file. Those from Text to OtherTeX are written in TeX.
const (
	Unknown Kind = iota
	// Text may be a root or a chapter.
	Text
	// Picture is TikZ or PGF code.
	Picture
	// Package is a package or a class.
	Package
	// PackagePart is what packages and classes read: options, drivers, settings.
	PackagePart
	OtherTeX
	Bibliography
)

// KindOf gives the kind of the file at path.
func KindOf(path string) Kind {
	switch strings.ToLower(filepath.Ext(path)) {
	case ".tex", ".ltx", ".latex", ".xtx":
		return Text
	case ".tikz", ".pgf":
		return Picture
	case ".sty", ".cls":
		return Package
	case ".def", ".cfg", ".clo":
		return PackagePart
	case ".dtx", ".inc", ".pdf_tex", ".pdf_t", ".eps_tex":
		return OtherTeX
	case ".bib":
		return Bibliography
	}
	return Unknown
}

// IsTeX reports whether a file's extension says that it is written in TeX.
func IsTeX(path string) bool { return KindOf(path) != Unknown && KindOf(path) != Bibliography }

// isSupportFile reports whether a file serves documents, and is never one itself.
func isSupportFile(path string) bool {
	kind, ext := KindOf(path), filepath.Ext(path)
	return kind == Package || kind == PackagePart || kind == Bibliography || ext == ".bst" || ext == ".bbl"
}

// plainName matches the names that TeX takes from its command line as they are.
var plainName = lazy.Regexp(`^[\pL\pN_(\[][\pL\pM\pN_.,()\[\]+'@=!-]*( [\pL\pM\pN_.,()\[\]+'@=!-]+)*$`)

// Names gives the name of TeX's job, and the path from WorkDir by which TeX is told
// of the root. If TeX would choke on the root's own, or alias is given, that is a
// made-up name under which the root must be laid over the project.
func (d Document) Names(alias string) (job, file string) {
	file, _ = filepath.Rel(d.WorkDir(), d.Root)
	odd := slices.ContainsFunc(strings.Split(file, "/"), func(name string) bool { return name != ".." && !plainName().MatchString(name) })
	if alias == "" && !odd && filepath.Ext(file) != "" {
		return cmp.Or(d.Job, project.Stem(filepath.Base(file))), file
	}
	if plainName().MatchString(alias) {
		return alias, alias + ".tex"
	}
	return cmp.Or(d.Job, "galley-root"), "galley-root.tex"
}

// JobName gives the name that the document's generated files bear, unless a build
// asks for an alias.
func (d Document) JobName() string {
	name, _ := d.Names("")
	return name
}

// ListPrinters gives the commands that print the generated list with an extension.
func ListPrinters(ext string) []string {
	return map[string][]string{
		".bbl": {"bibliography", "printbibliography"}, ".toc": {"tableofcontents"}, ".lof": {"listoffigures"}, ".lot": {"listoftables"},
		".ind": {"printindex"}, ".gls": {"printglossary", "printglossaries"}, ".nls": {"printnomenclature"},
	}[ext]
}
