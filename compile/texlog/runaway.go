package texlog

import (
	"slices"
	"strings"

	"galley/compile/hints"
	"galley/internal/diag"
)

// addRunaway places an argument that ran to the end of a file. TeX reports it
// once that file has closed: at the line that read the file, or at none.
func (r *report) addRunaway(e *entry, d diag.Diagnostic) {
	defer func() { r.derailed = true }()
	ended := e.closed
	if r.generated(ended) {
		stale := *e
		stale.parents, stale.file, stale.line = append(stale.parents, e.file), ended, 0
		r.addGenerated(&stale, d)
		return
	}
	s := r.doc.Source(r.Root)
	if r.own(ended) {
		s = r.source(ended)
	}
	if s == nil {
		r.add(d)
		return
	}
	start := findSquashed(s, s.All(), strings.TrimSuffix(e.runaway, `\ETC.`))
	runsAway := func(x hints.Imbalance) bool { return x.Reach.To == len(s.Src) && x.Code != diag.UnclosedMath }
	// What TeX quotes tells the open argument from a group that is harmlessly open.
	i := slices.IndexFunc(s.Imbalances(), func(x hints.Imbalance) bool { return runsAway(x) && start.To > 0 && x.At >= start.From-1 })
	if i < 0 {
		i = slices.IndexFunc(s.Imbalances(), runsAway)
	}
	switch {
	case i >= 0:
		if x := s.Imbalances()[i]; !r.inCascade(place{s, x.At, true}, false) || x.Code == diag.UnclosedBrace {
			r.addImbalance(s, x)
		}
	case r.derailed:
	case start.To > 0:
		r.addAt(d, place{s, start.From, true})
	default:
		d.File = r.Project.Rel(s.Path)
		d.Line = s.LineCount()
		r.add(d)
	}
}
