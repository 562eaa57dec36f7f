package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
)

// annotatedChapters of 100 KB make a book of about 300 pages.
const annotatedChapters = 10

// annotatedSentences invents prose with a skewed vocabulary, so that its phrases recur.
func annotatedSentences(seed uint64, count int) []string {
	random := rand.New(rand.NewPCG(seed, 0))
	zipf := rand.NewZipf(random, 1.1, 2, 3000)
	syllables := strings.Fields("ta ri mo len sha ku ver ob in dal es pro")
	sentences := make([]string, count)
	for i := range sentences {
		words := make([]string, 10+random.IntN(16))
		for k := range words {
			for n := int(zipf.Uint64()) + 1; n > 0; n /= len(syllables) {
				words[k] += syllables[n%len(syllables)]
			}
		}
		sentences[i] = strings.Join(words, " ") + "."
	}
	return sentences
}

// benchAnnotations has no peer: no other tool keeps notes on LaTeX sources from
// the command line. Every chapter changes before each listing, so every anchor
// is searched for.
func benchAnnotations(b *bench) {
	const sentencesPerChapter = 900
	dir := b.project("")
	var chapters [annotatedChapters][]string
	root := "\\documentclass{report}\n\\begin{document}\n"
	for c := range chapters {
		chapters[c] = annotatedSentences(uint64(c), sentencesPerChapter)
		root += fmt.Sprintf("\\input{chapter%d}\n", c)
	}
	b.write(dir, "book.tex", root+"\\end{document}\n")
	// Each draft has another opening, and a changed word in one sentence of seven.
	draft := func(turn int) {
		for c, sentences := range chapters {
			var text strings.Builder
			text.WriteString(strings.Repeat("A new opening line.\n", min(turn, 1+turn%50)) + fmt.Sprintf("Draft %d.\n", turn))
			for i, sentence := range sentences {
				if turn > 0 && i%7 == turn%7 {
					sentence = strings.Replace(sentence, " ", " quite ", 1)
				}
				text.WriteString(sentence + "\n\n"[:1+i%6/5])
			}
			b.write(dir, fmt.Sprintf("chapter%d.tex", c), text.String())
		}
	}
	agent, web := b.mcp(dir), b.serve(dir)
	added := 0
	for _, count := range []int{100, 1000} {
		for draft(0); added < count; added++ {
			c := added % annotatedChapters
			web.post("annotations/add", map[string]any{"path": fmt.Sprintf("chapter%d.tex", c), "quote": chapters[c][added/annotatedChapters*9], "note": "Say this more plainly."})
		}
		allFound := func(result []byte) {
			if n := strings.Count(string(result), `"anchorStatus":"moved"`); n < count*98/100 {
				b.check(fmt.Errorf("only %d of %d passages were followed", n, count))
			}
		}
		job := fmt.Sprintf("list %d annotations in an edited book", count)
		b.compare(job, 9, side{"CLI", draft, func(int) { allFound(b.galley(dir, "annotate", "list", "--json")) }})
		b.compare("", 9, side{"HTTP", draft, func(int) { allFound(web.post("annotations/list", map[string]any{})) }})
		b.compare("", 9, side{"MCP, the first 20", draft, func(int) { agent.call("read_editor_comments", map[string]any{}) }})
		if count == 100 {
			benchAnnotationExchange(b, dir, draft)
		}
	}
}

// benchAnnotationExchange times the import of the project's annotations from a PDF, into a later draft.
func benchAnnotationExchange(b *bench, dir string, draft func(int)) {
	draft(0)
	reviewed := filepath.Join(b.dir, "reviewed.pdf")
	b.galley(dir, "annotate", "export", "-o", reviewed)
	var later string
	b.compare("import 100 highlights into a later draft", 3, side{"CLI", func(turn int) {
		draft(turn)
		later = b.project("")
		sources, _ := filepath.Glob(filepath.Join(dir, "*.tex"))
		for _, path := range sources {
			text, err := os.ReadFile(path)
			b.check(err)
			b.write(later, filepath.Base(path), string(text))
		}
	}, func(int) {
		var result struct{ Annotations []json.RawMessage }
		b.check(json.Unmarshal(b.galley(later, "annotate", "import", reviewed, "--json"), &result))
		if len(result.Annotations) < 95 {
			b.check(fmt.Errorf("only %d highlights were placed", len(result.Annotations)))
		}
	}})
}
