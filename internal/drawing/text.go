package drawing

import (
	"math"
	"slices"

	"galley/internal/contrast"
	"galley/internal/geom"
)

// faint is the difference in colour, from 0 to 1, under which a line or an edge
// does not disturb the text on it. Grids are drawn fainter, and curves stronger.
const faint = 0.36

// penetration gives how deep two rectangles, which may be turned, lie in each other.
func penetration(a, b [4]geom.Point) float64 {
	least := math.Inf(1)
	for _, side := range [4]geom.Point{a[1].Sub(a[0]), a[3].Sub(a[0]), b[1].Sub(b[0]), b[3].Sub(b[0])} {
		axis := side.Normal()
		span := func(q [4]geom.Point) (low, high float64) {
			w, x, y, z := q[0].Dot(axis), q[1].Dot(axis), q[2].Dot(axis), q[3].Dot(axis)
			return min(w, x, y, z), max(w, x, y, z)
		}
		lowA, highA := span(a)
		lowB, highB := span(b)
		least = min(least, highA-lowB, highB-lowA)
	}
	return least
}

// stands reports whether a glyph shows at a point, and more strongly than a watermark.
func (c *canvas) stands(g cell, p geom.Point) bool {
	with, without, known := c.appearance(g.mark, p)
	return c.shows(g.mark, p) && (!known || with.Distance(without) > 0.25)
}

func (c *canvas) overlappingText() {
	for _, l := range c.labels {
		for o := range c.labelAt.near(l.box.Grow(0.1 * l.size)) {
			if o.first() < l.first() && !c.full() {
				c.overlap(l, o)
			}
		}
	}
}

// overlap reports a label that is printed over an earlier one.
func (c *canvas) overlap(l, o *label) {
	em := min(l.size, o.size)
	// The boxes of glyphs have empty corners, and letters along a curve lean together.
	least, needed := 0.08*em, 1
	switch {
	case l.group == o.group: // within one box, TeX stacks glyphs on purpose
		if min(l.letters, o.letters) < 3 {
			return
		}
		least, needed = 0.2*em, 2
	case len(l.cells) == 1 && len(o.cells) == 1:
		if slanted := math.Abs(l.right.X*l.right.Y) > 0.01; slanted && l.note == o.note && l.first() <= o.first()+2 {
			return // text along a path is set letter by letter
		}
		least = 0.2 * em
	case l.note != "" && min(l.letters, o.letters) >= 2 && l.right.Dot(o.right) > 0.999 && math.Abs(l.local(o.origin).Y) < 0.3*em && (l.local(o.origin).X < 0 || o.local(l.origin).X < 0):
		least = -0.1 * em // words that touch read as one
	}
	var both geom.Rect
	hits := 0
	for k, g := range l.cells {
		box := l.boxOf(l.body(k)).Grow(0.1 * em)
		if !g.letter && !g.sign || !box.Meets(o.box) || !c.work.spend(len(o.cells)) {
			continue
		}
		for j, h := range o.cells {
			shared := box.Intersect(o.boxOf(o.body(j)))
			// Brackets reach high and low, so those of two lines may touch unseen.
			deep := least
			if !g.letter || !h.letter {
				deep = max(least, 0.12*em)
			}
			if (h.letter || h.sign && g.letter) && !shared.Empty() && penetration(l.corners(l.body(k)), o.corners(o.body(j))) > deep &&
				c.stands(g, shared.Centre()) && c.stands(h, shared.Centre()) {
				both, hits = both.Union(shared), hits+1
			}
		}
	}
	if hits >= needed {
		c.report(TextOverlap, l.box.Union(o.box), l.part(), o.part(), "%s and %s overlap by %s", l.name(), o.name(), points(both.Width(), both.Height()))
	}
}

// crossedText reports each label with the first mark that runs through it.
func (c *canvas) crossedText() {
	reported := map[*label]bool{}
	// An em is that of the glyph which is crossed, since a script is spoilt sooner.
	type crossing struct{ length, ems float64 }
	lengths := map[*label]crossing{}
	for i := range c.Marks {
		m := &c.Marks[i]
		var met []*label
		for _, path := range m.Paths {
			for a, b := range path.pieces(m.Kind == Fill) {
				for l := range c.labelAt.near(geom.Around(a, b)) {
					// A dense plot may cross a label a million times, and twice its length says enough.
					if reported[l] || lengths[l].length > 2*max(l.box.Width(), l.box.Height()) {
						continue
					}
					if length, ems := c.cross(l, i, a, b); length > 0 {
						if lengths[l].length == 0 {
							met = append(met, l)
						}
						lengths[l] = crossing{lengths[l].length + length, lengths[l].ems + ems}
					}
				}
			}
		}
		// A dotted line leaves only a dot or two in a text that it passes straight across.
		inked := 1.0
		if m.Kind == Stroke {
			inked = min(2*m.Duty, 1)
		}
		for _, l := range met {
			if reported[l] = lengths[l].ems*inked > 0.2; reported[l] {
				by := c.partOf(i)
				if (m.Kind == Fill || m.Paths[0].Closed) && min(m.Box.Width(), m.Box.Height()) > leastNode {
					by.Name = "the border of " + by.Name
				}
				c.report(TextCrossed, l.box, l.part(), by, "%s runs through %s for %s", by.Name, l.name(), points(lengths[l].length))
			}
			delete(lengths, l)
		}
	}
}

// cross gives the length for which a piece of a mark can be seen in a label's letters.
func (c *canvas) cross(l *label, i int, a, b geom.Point) (length, ems float64) {
	m := &c.Marks[i]
	// A stroke as wide as the letters is their background.
	if l.haloed || m.Width > 0.6*l.size || a == b || c.decorates(i, l) || !c.work.spend(len(l.cells)) {
		return 0, 0
	}
	from, to := l.local(a), l.local(b)
	for k, g := range l.cells {
		enters, leaves, ok := l.core(k).Cut(from, to)
		if !ok || !g.solid {
			continue
		}
		stands, asked := c.standing[g.mark]
		if !asked {
			stands = c.stands(g, l.onPage(g.ink.Centre()))
			c.standing[g.mark] = stands
		}
		if p := a.Towards(b, (enters+leaves)/2); stands && c.cutBy(c.Marks[g.mark].Clip, p) == nil && c.disturbs(i, l, p, b.Sub(a).Normal()) {
			piece := (leaves - enters) * b.Sub(a).Length()
			length, ems = length+piece, ems+piece/g.size
		}
	}
	return length, ems
}

// decorates reports whether a mark belongs to a text: a rule of a formula, or a
// line that strikes it out.
func (c *canvas) decorates(i int, l *label) bool {
	const nearby = 12 // marks
	m := &c.Marks[i]
	if l.first() < i && i < l.last() && m.Kind == Stroke {
		return true
	}
	if m.Note != l.note || i < l.first()-nearby || i > l.last()+nearby || !l.box.Grow(0.6*l.size).Holds(m.Box) {
		return false
	}
	if m.Kind == Fill {
		return m.Box.Height() < 0.15*l.size
	}
	return !slices.ContainsFunc(m.Paths, func(p Path) bool { return len(p.Points) > 2 }) && m.Box.Width() > 0.3*l.box.Width()
}

// disturbs reports whether a stroke, or the edge of a fill, stands out at a point of a label.
func (c *canvas) disturbs(i int, l *label, p, normal geom.Point) bool {
	m := &c.Marks[i]
	if m.Kind == Stroke {
		with, without, known := c.appearance(i, p)
		if !known && m.Colour.Distance(c.Marks[l.first()].Colour) < faint {
			return m.standsOut(m.Alpha, faint) && c.shows(i, p) // on a picture it shows as well as the text does
		}
		return m.standsOut(with.Distance(without), faint) && c.shows(i, p)
	}
	one, other := p.Add(normal.Times(0.3)), p.Sub(normal.Times(0.3))
	if i > l.first() && m.opaque() && m.Box.Area() > l.size*l.size || c.paints(i, one) == c.paints(i, other) || !c.shows(i, p) {
		return false // what is painted over the text covers it
	}
	left, knownLeft := c.paint(c.Ground, one, -1, len(c.Marks))
	right, knownRight := c.paint(c.Ground, other, -1, len(c.Marks))
	// However pale a box is, text that is centred in it should fit.
	outgrown := m.Box.Centre().Sub(l.box.Centre()).Length() < 0.5*l.size && m.Box.Height() > l.box.Height() && m.Box.Area() > 2*l.size*l.size
	return knownLeft && knownRight && (left.Distance(right) >= faint || outgrown && left.Distance(right) > 0.05)
}

// lost counts the letters of a label of which hides takes much.
func (l *label) lost(hides func(g cell, p geom.Point) bool) (count int) {
	for _, g := range l.cells {
		if !g.letter {
			continue
		}
		hidden := 0
		for _, p := range l.probes(g) {
			if hides(g, p) {
				hidden++
			}
		}
		if hidden >= 2 {
			count++
		}
	}
	return count
}

func (c *canvas) coveredText() {
	type loss struct {
		*label
		count, cover int
	}
	var losses []loss
	victims := map[int]int{}
	for _, l := range c.labels {
		if !c.areas.has(l.box, func(j int) bool { return j > l.first() && c.Marks[j].opaque() }) {
			continue
		}
		cover := -1
		count := l.lost(func(g cell, p geom.Point) bool {
			j := c.coverOf(g.mark, p)
			if j < 0 || c.decorates(j, l) || !c.Area.Has(p) || c.cutBy(c.Marks[g.mark].Clip, p) != nil {
				return false
			}
			cover = j
			return true
		})
		if count > 0 {
			losses = append(losses, loss{l, count, cover})
			victims[cover]++
		}
	}
	for _, at := range losses {
		// A lone letter out of sight names a point that is painted over, and a bare
		// patch in the colour of the page rubs something out.
		cover, next := &c.Marks[at.cover], &c.Marks[min(at.cover+1, len(c.Marks)-1)]
		patch := cover.Kind == Fill && cover.Colour == c.Ground && next.Kind != Text && (next == cover || next.Box != cover.Box)
		hidden := func(p geom.Point) bool { return c.paints(at.cover, p) }
		if corners := cornersOf(at.box); at.letters > 1 && !patch || victims[at.cover] > 1 || !all(corners[:], hidden) {
			by := c.partOf(at.cover)
			c.report(Covered, at.box, by, at.part(), "%s hides %s", by.Name, at.share(at.count))
		}
	}
}

func (c *canvas) clippedText() {
	type loss struct {
		*label
		count int
		clip  *Clip
	}
	var losses []loss
	whole, gone := map[string]float64{}, map[*Clip]int{}
	for _, l := range c.labels {
		at := loss{label: l}
		if clip := c.Marks[l.first()].Clip; clip != nil {
			at.count = l.lost(func(_ cell, p geom.Point) bool {
				by := c.cutBy(clip, p)
				if by != nil {
					at.clip = by
				}
				return by != nil
			})
		}
		if at.count == 0 {
			whole[l.text] = l.size
		} else if losses = append(losses, at); at.count == l.letters {
			gone[at.clip]++
		}
	}
	for _, at := range losses {
		// A lens shows part of what is whole elsewhere, and a trimmed picture loses much on purpose.
		const trimmed = 4
		if size, elsewhere := whole[at.text]; elsewhere && at.size > 1.2*size || gone[at.clip] >= trimmed || !at.clip.box.Meets(c.Area) {
			continue
		}
		isPlot := slices.ContainsFunc(c.plots, func(p *plot) bool { return p.box == at.clip.box })
		if at.count == at.letters && !isPlot && !at.box.Meets(at.clip.box) {
			continue
		}
		beyond := 0.0
		for _, p := range cornersOf(at.box) {
			beyond = max(beyond, -c.depth(&at.clip.outline, p))
		}
		edge := "a clip"
		if isPlot {
			edge = "the edge of the plot"
		}
		c.report(Clipped, at.box, at.part(), Part{}, "%s cuts off %s, which reaches %s beyond it", edge, at.share(at.count), points(beyond))
	}
}

// leastContrast is the ratio under which text is hard to read. The ratio flatters
// a pair of dark colours, and does not count the hue of a coloured text.
func leastContrast(dark, differsInHue bool) float64 {
	switch {
	case dark:
		return 2.6
	case differsInHue:
		return 1.8
	}
	return 2.1
}

// faintText suspects letters by their colours, and lets the picture decide.
func (c *canvas) faintText() {
	for _, l := range c.labels {
		var suspects, first geom.Rect
		count, best, dark, exact, pale := 0, 0.0, true, true, false
		for _, g := range l.cells {
			p := l.onPage(g.ink.Centre())
			if !g.letter || l.haloed {
				continue
			}
			with, without, known := c.appearance(g.mark, p)
			ratio := contrast.Between(with, without)
			isDark := known && max(with.Luminance(), without.Luminance()) < 0.1
			// Text in the very colour of the page only keeps a place.
			if known && (ratio >= leastContrast(isDark, false) || with == without && with == c.Ground) || !c.shows(g.mark, p) {
				continue
			}
			if known {
				best, pale = max(best, ratio), with.Luminance() > without.Luminance()
			}
			if count == 0 {
				first = l.boxOf(g.ink)
			}
			suspects, count, dark, exact = suspects.Union(l.boxOf(g.ink)), count+1, dark && isDark, exact && known
		}
		if count < min(3, (l.letters+1)/2) || c.full() || !c.work.spend(int(suspects.Area())) {
			continue
		}
		ratio, differsInHue := c.Contrast(suspects)
		if exact && ratio >= leastContrast(true, false) {
			// A line that passes behind one letter does not help the others.
			ratio, differsInHue = c.Contrast(first)
		}
		// Where two hues meet, the pixels are darker than both.
		if exact && ratio < leastContrast(true, false) {
			ratio = best
		}
		if ratio = max(ratio, best); ratio < leastContrast(dark, differsInHue && !pale) {
			c.report(LowContrast, l.box, l.part(), Part{}, "%s hardly stands out from its background: the contrast is %.1f:1", l.name(), ratio)
		}
	}
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}
