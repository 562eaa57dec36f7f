package document

import (
	"path/filepath"
	"slices"
	"strings"

	"galley/internal/latex"
)

// rank orders the files that could be built. Only the best rank present counts.
type rank int

const (
	rankDocument   rank = iota
	rankUnfinished      // has a class but no \begin{document}, or the reverse since its preamble is lost
	rankPicture         // of the class standalone
	rankSubfile
	rankNone
)

type candidate struct {
	path string
	rank rank
}

func isDocument(c candidate) bool { return c.rank == rankDocument }

// candidatesIn lists the files directly in dir that lead to a class.
func (f *finder) candidatesIn(dir string) []candidate {
	var found []candidate
	for _, name := range f.list(dir).tex {
		path := filepath.Join(dir, name)
		if rank := f.rankOf(path); rank != rankNone {
			found = append(found, candidate{path, rank})
		}
	}
	return found
}

func (f *finder) candidatesBelow(dir string) []candidate {
	var all []candidate
	f.eachFolder(dir, func(dir string) bool {
		all = append(all, f.candidatesIn(dir)...)
		return true
	})
	return f.withoutParts(all)
}

func (f *finder) rankOf(path string) rank {
	if len(f.summary(path).steps) == 0 {
		return rankNone
	}
	switch t := f.treeOf(path, preambleOnly); {
	case t.classFile == "" && t.beginFile == path && slices.ContainsFunc(t.Files[0].Reads, func(r Read) bool { return r.File == nil }):
		return rankUnfinished
	case t.classFile == "":
		return rankNone
	case (t.class == "subfiles" || t.class == "standalone") && t.classFile != path && t.beginFile != path:
		return rankNone // a chapter that reads a picture or a subfile
	case t.class == "subfiles":
		return rankSubfile
	case t.class == "standalone":
		return rankPicture
	case !t.begins:
		return rankUnfinished
	}
	return rankDocument
}

// best keeps the paths of the best rank present.
func best(candidates []candidate) []string {
	var paths []string
	top := rankSubfile
	for _, c := range candidates {
		if c.rank < top {
			top, paths = c.rank, nil
		}
		if c.rank == top {
			paths = append(paths, c.path)
		}
	}
	return paths
}

// withoutParts drops the candidates that are only part of another.
func (f *finder) withoutParts(candidates []candidate) []candidate {
	if len(candidates) < 2 {
		return candidates
	}
	listed := map[string]bool{}
	for _, c := range candidates {
		listed[c.path] = true
	}
	parts := map[string]bool{}
	for _, c := range candidates {
		if c.rank > rankUnfinished {
			continue
		}
		head := f.treeOf(c.path, preambleOnly)
		for _, path := range f.treeOf(c.path, allFiles).files[1:] {
			if !listed[path] || parts[path] || f.treeOf(path, allFiles).reads(c.path) {
				continue
			}
			wrapped := head.reads(path) && f.treeOf(path, preambleOnly).begins
			parts[path] = !wrapped || !f.standsAlone(path, head)
		}
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return parts[c.path] })
}

// standsAlone reports whether a whole document that a wrapper reads is a root
// too, as slides.tex is beside the handout.tex that sets an option and reads it.
// It is not if it names another root, or needs a macro that the wrapper defines.
func (f *finder) standsAlone(path string, wrapper *tree) bool {
	if declared, _ := f.declaredRoot(path); declared != "" {
		return declared == path || !f.treeOf(declared, allFiles).reads(path)
	}
	given := map[string]bool{}
	for _, before := range wrapper.files[:slices.Index(wrapper.files, path)] {
		noteDefined(given, f.parse(before))
	}
	if len(given) == 0 {
		return true
	}
	used, optional := map[string]bool{}, map[string]bool{}
	for _, own := range f.treeOf(path, preambleOnly).files {
		file := f.parse(own)
		noteDefined(optional, file)
		for c := range file.Commands() {
			switch c.Name {
			case "ifdefined", "ifx", "ifdef", "ifundef", "@ifundefined", "ifcsname", "ifcsdef", "ifcsundef":
				optional[nameAfter(file, c)] = true
			default:
				used[c.Name] = true
			}
		}
	}
	for name := range given {
		if used[name] && !optional[name] {
			return false
		}
	}
	return true
}

func (f *finder) parse(path string) *latex.File {
	data, _ := f.project.ReadFile(path) // an unreadable file defines nothing
	return latex.Parse(string(data))
}

// noteDefined adds to names the macros and conditionals that a file defines.
func noteDefined(names map[string]bool, file *latex.File) {
	for c := range file.Commands("def", "gdef", "edef", "xdef", "let", "newif", "newcommand", "providecommand", "newlength") {
		names[nameAfter(file, c)] = true
	}
}

// nameAfter gives the name that follows a command, without braces or backslash.
func nameAfter(file *latex.File, c latex.Command) string {
	rest := strings.TrimLeft(file.Src[c.To:], "*{\\ \t\n")
	if end := strings.IndexFunc(rest, func(r rune) bool { return r != '@' && (r|0x20 < 'a' || r|0x20 > 'z') }); end >= 0 {
		return rest[:end]
	}
	return rest
}
