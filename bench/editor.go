package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/chromedp/cdproto/heapprofiler"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"galley/server/web/webtest"
)

// typingJob is a document, and the words in it after which the writer types.
type typingJob struct {
	name, from, root, file, after string
}

// benchEditor times the page from the last key pressed to the frame that shows
// the new picture. That includes the 200 ms for which it waits for a pause.
func benchEditor(b *bench) {
	browser, err := webtest.Launch()
	b.check(err)
	b.closers = append(b.closers, browser.Close)

	jobs := []typingJob{editorBook(b, 4), editorBook(b, 40)}
	if b.corpus != "" {
		from := filepath.Join(b.corpus, "papers", "hott-book")
		jobs = append(jobs, typingJob{"hott-book", from, "hott-online.tex", "hlevels.tex", "we prove this for pushouts"})
	}
	for _, job := range jobs {
		ours, theirs := b.project(job.from), b.project(job.from)
		b.write(ours, "galley.toml", fmt.Sprintf("root = %q\n", job.root))
		served := b.serve(ours)
		tab := browser.Open(served.base+"/#token="+served.token, b.check)
		tab.Built()
		tab.OpenFile(job.file)
		tab.Select(job.after)
		tab.Press("Right", "Ctrl+Alt+j")

		source, err := os.ReadFile(filepath.Join(theirs, job.file))
		b.check(err)
		word := func(turn int) string { return fmt.Sprintf(" owl%c", 'a'+turn%26) }
		typed := 0
		b.compare("a word typed in "+job.name, 7,
			side{
				name: "latexmk",
				prepare: func(turn int) {
					editorAtRest(tab)
					b.write(theirs, job.file, strings.Replace(string(source), job.after, job.after+word(turn), 1))
				},
				run: func(int) { b.run(theirs, "latexmk", "-pdf", "-synctex=1", "-interaction=nonstopmode", job.root) },
			},
			side{
				name: "last key to the new page on screen",
				prepare: func(int) {
					tab.Press(slices.Repeat([]string{"Shift+Left"}, typed)...)
					webtest.Eval[bool](tab, "(window.shown = nextPicture(), true)")
				},
				run: func(turn int) {
					tab.Type(word(turn))
					typed = len(word(turn))
					webtest.Eval[bool](tab, "shown")
				},
			})
		editorAtRest(tab)
		benchScrolling(b, tab, job.name)
		tab.Close()
	}
}

// editorAtRest waits out the build, and the outline that is read after it.
func editorAtRest(tab *webtest.Tab) {
	tab.Built()
	time.Sleep(time.Second)
}

// benchScrolling scrolls at 3,600 pixels a second, then jumps through the whole document.
func benchScrolling(b *bench, tab *webtest.Tab, name string) {
	const frames, stepPx, jumps = 240, 60, 60
	webtest.Eval[int](tab, `find(".viewer").scrollTop = 0`)
	lengths := webtest.Eval[[]float64](tab, "scrollFrames(%s, %s)", frames, stepPx)
	slices.Sort(lengths)
	b.row("scrolling "+name, "median frame, 95th percentile", fmt.Sprintf("%.1f, %.1f ms", lengths[frames/2], lengths[frames*95/100]), "")

	most := 0
	for jump := range jumps {
		webtest.Eval[float64](tab, `find(".viewer").scrollTop = find(".viewer").scrollHeight * %s`, float64(jump)/jumps)
		tab.Until(`scrollFrames(1, 0) && [...document.querySelectorAll(".sheet")].every((sheet) => sheet.querySelector("img"))`)
		most = max(most, webtest.Eval[int](tab, `document.querySelectorAll(".sheet").length`))
	}
	_, err := chromedp.Call(tab.Context, heapprofiler.CollectGarbage, struct{}{})
	b.check(err)
	heap, err := chromedp.Call(tab.Context, runtime.GetHeapUsage, struct{}{})
	b.check(err)
	b.row("", "most pages in the document, script heap afterwards", fmt.Sprintf("%d, %.0f MiB", most, heap.UsedSize/(1<<20)), "")
}

// editorBook writes a report of about ten pages a chapter.
func editorBook(b *bench, chapters int) typingJob {
	const paragraph = "A queue grows when work arrives faster than it leaves, and the mean wait is $1/(1-\\rho)$ for a load $\\rho$. " +
		"Two servers that share one line are never idle while a job waits, which is why sharing helps most under a heavy load.\n"
	dir := b.project("")
	var root strings.Builder
	root.WriteString("\\documentclass{report}\n\\usepackage{amsmath,hyperref}\n\\begin{document}\n\\tableofcontents\n")
	for n := range chapters {
		half := strings.Repeat(strings.Repeat(paragraph, 3)+"\n", 22)
		b.write(dir, fmt.Sprintf("chapter%d.tex", n), fmt.Sprintf("\\chapter{Queues %d}\n%sHalfway.\n\n%s", n, half, half))
		fmt.Fprintf(&root, "\\include{chapter%d}\n", n)
	}
	b.write(dir, "report.tex", root.String()+"\\end{document}\n")
	return typingJob{fmt.Sprintf("a report of %d chapters", chapters), dir, "report.tex", fmt.Sprintf("chapter%d.tex", chapters/2), "Halfway"}
}
