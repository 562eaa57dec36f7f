package compile

import (
	"crypto/sha256"
	"io"
	"slices"
	"strings"
	"unicode"

	"galley/compile/trace"
	"galley/internal/document"
	"galley/internal/latex"
)

// findSkeletons identifies, for each source that holds running text, all in it that a
// picture of the document could depend on. It leaves out comments, and the words,
// citations and labels of that text, or each edit would have every externalised
// picture made again.
func (b *build) findSkeletons() map[string]trace.Digest {
	sums := map[string]trace.Digest{}
	var visit func(name string, f *document.File)
	visit = func(name string, f *document.File) {
		depths := braceDepths(f.File)
		if _, begins := f.Document(); begins || f.InBody {
			sums[name] = skeleton(f.File, depths)
		}
		for _, read := range f.Reads {
			enclosed := depths[f.TokenAt(read.From)] != 0 ||
				slices.ContainsFunc(f.Environments(), func(e latex.Environment) bool { return e.Name != "document" && e.Contains(read.From) })
			if read.First && !enclosed && document.KindOf(read.File.Path) == document.Text {
				visit(b.name(read.File.Path), read.File)
			}
		}
	}
	visit(b.job.file, document.Load(b.project, b.document, b.sources().Read).Files[0])
	return sums
}

// braceDepths gives the number of groups that are open before each token.
func braceDepths(file *latex.File) []int {
	depths := make([]int, len(file.Tokens)+1)
	for i, token := range file.Tokens {
		switch depths[i+1] = depths[i]; token.Kind {
		case latex.Open:
			depths[i+1]++
		case latex.Close:
			depths[i+1]--
		default:
		}
	}
	return depths
}

func skeleton(file *latex.File, depths []int) trace.Digest {
	h := sha256.New()
	for _, region := range file.Classify(&latex.Definitions{}) {
		text := file.Text(region.Span)
		switch {
		case depths[file.TokenAt(region.From)] != 0:
		case region.Class == latex.Prose: // where digits may end an assignment
			text = strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsDigit(r) }), " ")
		case region.Class == latex.Break || region.Class == latex.Remark || region.Class == latex.Reference:
			text = ""
		}
		_, _ = io.WriteString(h, text)
	}
	return trace.Digest(h.Sum(nil))
}
