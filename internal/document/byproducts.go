package document

import (
	"slices"
	"strings"
)

// The endings of the files that a build names after its job, besides the PDF.
var (
	// PassEndings are of what one pass of TeX writes for the next, or for a tool.
	PassEndings = strings.Fields(".aux .toc .lof .lot .loa .lol .out .nav .snm .vrb .bcf .run.xml .idx .glo .acn .nlo .brf .thm .tdo")
	// ToolLogEndings are of the logs of the tools between passes.
	ToolLogEndings = strings.Fields(".blg .ilg .glg .alg .nlg")
	// ByProductEndings are all of them: also the tools' lists, TeX's logs, and its pages on their way to the PDF.
	ByProductEndings = slices.Concat(PassEndings, ToolLogEndings, strings.Fields(".bbl .ind .gls .acr .nls .log .fls .fdb_latexmk .synctex .synctex.gz .xdv .dvi"))
)

// HasEnding reports whether a name has one of the endings.
func HasEnding(name string, endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(name, ending) })
}

// IsByProduct reports whether a name has one of ByProductEndings.
func IsByProduct(name string) bool { return HasEnding(name, ByProductEndings) }
