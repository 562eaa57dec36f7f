package document

import (
	"cmp"
	"slices"
	"strings"

	"galley/internal/latex"
)

// summary is what one file says about the document it belongs to.
type summary struct {
	// class is the name given to \documentclass, if hasClass.
	class    string
	hasClass bool
	// parent is the main file that a subfiles document names.
	parent string
	// steps are in the order TeX meets them.
	steps []step
	// root and engine are the file's magic comments.
	root, engine comment
	// pictures are the names given to \includegraphics.
	pictures []string
	// pictureDirs are the folders given to \graphicspath.
	pictureDirs []string
	// postScript says that the file draws with PSTricks or uses psfrag.
	postScript bool
	// computed says that one of the file's macros reads a file.
	computed bool
	// end is where TeX stops reading the file.
	end int
	// err says why the file could not be read.
	err error
}

type stepKind uint8

const (
	stepInput stepKind = iota
	stepClass
	stepPackage
	stepBibliography
	stepInputPath // a definition of \input@path, whose folders are the options
	stepCommand   // a command that only some engines have
	stepBegin     // \begin{document}
)

// step is one thing a file loads or does.
type step struct {
	kind stepKind
	// Input has, as Path, the name of a class, a package or a command too.
	latex.Input
	options []string
	// guarded steps stand in a conditional or in braces, and may never run.
	guarded bool
}

var takesNames = map[string]bool{
	"documentclass": true, "documentstyle": true, "LoadClass": true, "LoadClassWithOptions": true, "usepackage": true,
	"RequirePackage": true, "RequirePackageWithOptions": true, "usetheme": true, "usefonttheme": true, "begin": true, "end": true,
}

func summarizeText(text string) *summary {
	return summarize(latex.Parse(strings.TrimPrefix(text, "\ufeff")))
}

// summarize copies what it keeps, so that a summary does not hold the file's text.
func summarize(file *latex.File) *summary {
	s := &summary{}
	s.root, s.engine = magicComments(file)
	end, begun := len(file.Src), false
	add := func(kind stepKind, in latex.Input, options ...string) {
		in.Command, in.Dir, in.Path = strings.Clone(in.Command), strings.Clone(in.Dir), strings.Clone(in.Path)
		s.steps = append(s.steps, step{kind: kind, Input: in, options: options, guarded: file.IsGuarded(in.From)})
	}
	named := func(c latex.Command, name string) latex.Input {
		return latex.Input{Span: latex.Span{From: c.From, To: c.End()}, Command: c.Name, Path: name}
	}

	// Commands within the names that another takes are passed over, so that no text is read twice.
	namesEnd := 0
	for c := range file.Commands() {
		if c.From < namesEnd {
			continue
		}
		if takesNames[c.Name] {
			namesEnd = c.Read("om")[1].To
		}
		switch c.Name {
		case "documentclass", "documentstyle":
			if begun || c.InDefinition() {
				continue
			}
			s.class, s.hasClass = strings.Clone(c.Arg(0)), true
			if s.class == "subfiles" {
				s.parent = strings.Clone(c.Opt(0))
			}
			add(stepClass, named(c, s.class), splitList(c.Opt(0))...)
		case "LoadClass", "LoadClassWithOptions":
			add(stepClass, named(c, c.Arg(0)), splitList(c.Opt(0))...)
		case "usepackage", "RequirePackage", "RequirePackageWithOptions":
			options := splitList(c.Opt(0))
			for _, name := range splitList(c.Arg(0)) {
				add(stepPackage, named(c, name), options...)
			}
		case "usetheme", "usefonttheme":
			add(stepPackage, named(c, "beamer"+strings.TrimPrefix(c.Name, "use")+c.Arg(0)))
		case "begin":
			switch c.Arg(0) {
			case "document":
				if !c.InDefinition() {
					add(stepBegin, named(c, ""))
					begun = true
				}
			case "pspicture", "pspicture*", "psmatrix", "psgraph":
				s.postScript = true
			}
		case "end":
			if c.Arg(0) == "document" && begun && !file.IsGuarded(c.From) {
				end = min(end, c.From)
			}
		case "input", "include", "subfile", "import", "subimport":
			s.computed = s.computed || c.InDefinition()
		case "graphicspath":
			s.pictureDirs = append(s.pictureDirs, splitGroups(c.Arg(0))...)
		case "endinput":
			if !file.IsGuarded(c.From) {
				end = min(end, c.From)
			}
		case "psfrag", "pspicture", "pstree", "psline", "psframebox", "rput":
			s.postScript = s.postScript || !c.InDefinition()
		default:
			if commandNeed(c.Name) != 0 && !c.InDefinition() {
				add(stepCommand, named(c, c.Name))
			}
		}
	}
	for _, in := range file.Inputs() {
		add(stepInput, in)
	}
	for _, key := range file.Bibliographies() {
		add(stepBibliography, latex.Input{Span: key.Span, Command: key.Command, Path: key.Name})
	}
	for _, macro := range file.Macros() {
		if macro.Name == "input@path" {
			add(stepInputPath, latex.Input{Span: macro.Span}, splitGroups(macro.Body)...)
		}
	}
	for _, key := range file.Graphics() {
		s.pictures = append(s.pictures, strings.Clone(key.Name))
	}
	s.steps = slices.DeleteFunc(s.steps, func(st step) bool { return st.From > end })
	s.end = end
	slices.SortStableFunc(s.steps, func(a, b step) int { return cmp.Compare(a.From, b.From) })
	return s
}

func splitList(list string) []string {
	var items []string
	for item := range strings.SplitSeq(list, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, strings.Clone(item))
		}
	}
	return items
}

// splitGroups reads a list such as {figures/}{plots/}.
func splitGroups(list string) []string {
	return splitList(strings.NewReplacer("{", "", "}", ",").Replace(list))
}
