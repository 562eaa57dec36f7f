package compile

import (
	"bytes"
	"context"
	_ "embed"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"galley/compile/runner"
	"galley/compile/synctex"
	"galley/compile/trace"
	"galley/internal/latex"
	"galley/internal/lazy"
)

//go:embed tex/ending.tex
var ending string

// maxEndings bounds the copies that one pass ends early in search of a page. A
// float may come out pages after its source.
const maxEndings = 4

// With fewCores, the rest of a pass would take its core from the wanted page, which TeX, the
// PDF worker and a browser work on in turn. It waits for that page, and then for drawTime.
const fewCores, drawTime = 4, 50 * time.Millisecond

// shipout matches the "[12" that TeX prints as it ships a page. Quoted text can
// look the same, so the count is only a guide.
var shipout = lazy.Regexp(`(^|\s)\[-?\d+(\.-?\d+)*(\]|\{|\s|$)`)

// pageWatcher follows a pass of TeX. It reports its pages, and once a wanted page is
// set it has a copy of the engine end the document there: an unfinished PDF has
// no fonts.
type pageWatcher struct {
	build  *build
	files  map[string]trace.File
	view   *trace.View
	wanted bool
	yields bool

	mu      sync.Mutex
	shipped int
	waiter  *waiter
	// name and end say where the wanted line, or the float that holds it, ends.
	name string
	end  int
	// due is how many pages must be out before an ending is tried.
	due     int
	endings int
	trying  bool
}

// newPageWatcher adds to the plan of a pass. Early pages are given only if wanted: from
// nothing, a first pass shows no references or citations.
func (b *build) newPageWatcher(command *runner.Command, reason string, wanted bool) *pageWatcher {
	s := &pageWatcher{build: b, files: b.filesFor(""), view: command.View, wanted: wanted && !b.request.OneShot}
	command.Plan.Output = func(text []byte) {
		pages := len(shipout().FindAllIndex(text, -1))
		s.mu.Lock()
		s.shipped += pages
		page := s.shipped
		s.mu.Unlock()
		if pages > 0 {
			b.waiters.notify(Progress{Tool: command.Args[0], Reason: reason, Page: page})
		}
	}
	if s.wanted {
		command.Plan.Branch, command.Plan.Branched = s.consider, s.examine
		s.yields = runtime.NumCPU() <= fewCores
		command.Plan.Yield = s.yields
	}
	return s
}

// consider returns the ending if it is time to try one.
func (s *pageWatcher) consider(source string, read func(name string) int) []byte {
	w := s.build.waiters.wantingPage()
	s.mu.Lock()
	defer s.mu.Unlock()
	if w == nil || s.trying {
		return nil
	}
	if w != s.waiter {
		s.waiter, s.due, s.endings = w, max(w.Page, 1), 0
		if w.File != "" {
			s.name = s.nameOf(w.File)
			text, _ := s.view.Read(s.name)
			scan := latex.Parse(string(text))
			s.end = max(scan.LineSpan(synctex.FloatEnd(scan, w.Line)+1).From, 1)
		}
	}
	if w.File != "" && read(s.name) < s.end {
		s.due = max(s.due, s.shipped+1)
	}
	// A frame reads other files between its overlays, and its own only after the last.
	if s.shipped < s.due || s.endings == maxEndings || w.AllOverlays && source != s.name {
		return nil
	}
	s.trying, s.due = true, s.shipped+1
	s.endings++
	return []byte(oneLine(ending) + "\n")
}

func (s *pageWatcher) nameOf(path string) string {
	if path == s.build.document.Root {
		return s.build.job.file
	}
	return s.build.name(path)
}

// examine gets the copy that was ended early.
func (s *pageWatcher) examine(ctx context.Context, run *runner.Result) {
	s.mu.Lock()
	w := s.waiter
	s.mu.Unlock()
	if run != nil {
		s.offer(ctx, w, run, lastNumber(run.Files[s.build.job.name+".log"].Data, "galley-pages="))
	}
	if s.yields && s.build.waiters.wantingPage() != w {
		select {
		case <-ctx.Done():
		case <-time.After(drawTime):
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.trying = false
}

// offerWhole gets a whole pass that another must follow.
func (s *pageWatcher) offerWhole(ctx context.Context, run *runner.Result) {
	if w := s.build.waiters.wantingPage(); w != nil && s.wanted {
		s.offer(ctx, w, run, pageCount(run.Files[s.build.job.name+".log"].Data))
	}
}

// offer grants w if its page is among the first pages of run.
func (s *pageWatcher) offer(ctx context.Context, w *waiter, run *runner.Result, pages int) {
	b, early := s.build, Provisional{Page: w.Page, Pages: pages}
	if w.File != "" {
		places := run.Files[b.job.name+".synctex"].Data
		file, err := synctex.Parse(places)
		if err != nil {
			return
		}
		name := s.nameOf(w.File)
		text, _ := s.view.Read(name)
		boxes := file.Locate(filepath.Join(run.Folder, name), latex.Parse(string(text)), w.Line)
		if len(boxes) == 0 || w.AllOverlays && boxes[len(boxes)-1].Page > pages {
			return
		}
		if early.Page = w.PageAmong(boxes); w.AllOverlays {
			early.SyncTeX = b.nameSources(places, run.Folder)
		}
	}
	if early.Page < 1 || early.Page > pages || fillRun(ctx, run, b.job, s.view, b.compiler.fill) != nil {
		return
	}
	// A converter runs beside the pass, in its slot.
	if pdf, _, err := b.convert(ctx, b.job, run.Files, s.files, true, b.compiler.runner.Run); err == nil && bytes.HasPrefix(pdf, []byte("%PDF")) {
		early.PDF = pdf
		b.waiters.grant(w, early)
	}
}
