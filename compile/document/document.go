// Package document finds a LaTeX document's root file, engine and search paths
// as people really keep them. It executes nothing, and asks rather than guesses.
package document

import "galley/internal/diag"

// Engine names the program that typesets a document.
type Engine string

// The supported engines. LaTeX makes a DVI file, which goes through dvips.
const (
	PDFLaTeX Engine = "pdflatex"
	XeLaTeX  Engine = "xelatex"
	LuaLaTeX Engine = "lualatex"
	LaTeX    Engine = "latex"
)

// Document is a root file and how to typeset it.
type Document struct {
	// Root is the absolute path of the root file.
	Root   string
	Engine Engine
	// TeXInputs and BibInputs are absolute folders of the project to search
	// for sources, and for bibliographies and their styles. One that ends in
	// "//" includes the folders below it.
	TeXInputs []string
	BibInputs []string
	// Warnings tell of settings that were left unused.
	Warnings []diag.Diagnostic
}
