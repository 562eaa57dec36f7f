package drawing

import (
	"math"
	"slices"

	"galley/internal/contrast"
	"galley/internal/diag"
	"galley/internal/geom"
)

// plot is a clip with curves, bars or markers in it: a rectangle, or the disc of polar axes.
type plot struct {
	box   geom.Rect
	polar bool
	// curves are marks.
	curves []int
	bars   []bar
}

// marker is one of several small shapes that are alike.
type marker struct {
	mark int
	box  geom.Rect
}

// isCurve reports whether a path is more than the straight lines of grids, ticks and guides.
func isCurve(p Path) bool {
	box := geom.Around(p.Points...)
	return !p.Closed && (len(p.Points) > 2 || !p.rectilinear()) && max(box.Width(), box.Height()) > 2*leastNode
}

// isGraph reports whether a path has many points and keeps going right, as a function's graph does.
func isGraph(p Path) bool {
	return len(p.Points) >= 6 && isCurve(p) && slices.IsSortedFunc(p.Points, func(a, b geom.Point) int { return int(math.Copysign(1, a.X-b.X)) })
}

// curvesOf gives the parts of a stroke that follow data.
func curvesOf(m *Mark, polar bool) (curves []Path) {
	for _, p := range m.Paths {
		switch {
		case isCurve(p), p.Closed && polar:
			curves = append(curves, p)
		case p.Closed && m.inSeries():
			if edge, isArea := upperEdge(p); isArea {
				curves = append(curves, edge)
			}
		}
	}
	return curves
}

// upperEdge gives the start of a closed path that runs across its whole width and
// then drops, as an area does to the axis or to the area below it.
func upperEdge(p Path) (edge Path, isArea bool) {
	n := 1
	for n < len(p.Points)-1 && p.Points[n].X > p.Points[n-1].X {
		n++
	}
	across, drop := p.Points[n-1].X-p.Points[0].X, p.Points[n].Sub(p.Points[n-1])
	return Path{Points: p.Points[:n], Curved: p.Curved}, n > 3 && across > geom.Around(p.Points...).Width()-0.1 && math.Abs(drop.X) < 0.1 && drop.Y > -0.1
}

// bar is one rectangle of a mark.
type bar struct {
	mark    int
	box     geom.Rect
	upright bool
}

// extent gives a bar's thickness and its length.
func (b bar) extent() (thickness, length float64) {
	if b.upright {
		return b.box.Width(), b.box.Height()
	}
	return b.box.Height(), b.box.Width()
}

// barsAmong picks the rectangles that share their thickness with one of another length.
func barsAmong(rectangles []bar, within geom.Rect) (bars []bar) {
	for _, upright := range []bool{true, false} {
		room, _ := bar{box: within, upright: upright}.extent()
		lengths := map[float64][2]float64{} // the least and the most, by thickness
		key := func(b bar) (thickness, length float64) {
			b.upright = upright
			thickness, length = b.extent()
			return math.Round(thickness*5 + 0.13), length
		}
		for _, b := range rectangles {
			thickness, length := key(b)
			span, known := lengths[thickness]
			if !known {
				span[0] = length
			}
			lengths[thickness] = [2]float64{min(span[0], length), max(span[1], length)}
		}
		var found []bar
		for _, b := range rectangles {
			thickness, _ := key(b)
			b.upright = upright
			if own, _ := b.extent(); lengths[thickness][1]-lengths[thickness][0] > 0.5 && own < room/2 {
				found = append(found, b)
			}
		}
		if len(found) > len(bars) {
			bars = found
		}
	}
	return bars
}

func (c *canvas) readData() {
	type look struct {
		width, height, points int
		colour                contrast.Colour
	}
	const leastPlot, fewMarkers = 30, 3
	alike, plots := map[look][]*marker{}, map[geom.Rect]*plot{}
	var looks []look
	for i := range c.Marks {
		m := &c.Marks[i]
		w, h := m.Box.Width(), m.Box.Height()
		small, bars := max(w, h) < leastNode+2, all(m.Paths, Path.isRectangle)
		if len(m.Paths) == 0 || c.isBorder(i) && (small || bars || !m.inSeries()) {
			continue // a border counts with its fill, unless it is the curve around an area
		}
		if min(w, h) > 1 && small && (m.inLegend() || !c.isTip(i)) {
			key := look{int(w*2 + 0.37), int(h*2 + 0.37), len(m.Paths[0].Points), m.Colour}
			if len(m.Paths[0].Points) > 3 && m.Kind == Fill {
				key.colour = contrast.Colour{} // a scatter plot colours each on its own
			}
			if alike[key] == nil {
				looks = append(looks, key)
			}
			alike[key] = append(alike[key], &marker{i, m.Box})
			continue
		}
		polar := !bars && m.inSeries() && m.Clip.isDisc()
		if !polar && !m.Clip.isRectangle() || min(m.Clip.box.Width(), m.Clip.box.Height()) < leastPlot || !m.Clip.box.Meets(c.Area) ||
			bars && isBand(m) || !bars && (m.Kind != Stroke || len(curvesOf(m, polar)) == 0) {
			continue
		}
		p := plots[m.Clip.box]
		if p == nil {
			p = &plot{box: m.Clip.box, polar: polar}
			plots[p.box], c.plots = p, append(c.plots, p)
		}
		if !bars {
			p.curves = append(p.curves, i)
			continue
		}
		for _, path := range m.Paths {
			p.bars = append(p.bars, bar{mark: i, box: geom.Around(path.Points...)})
		}
	}
	c.plots = slices.DeleteFunc(c.plots, func(p *plot) bool {
		p.bars = barsAmong(p.bars, p.box)
		return len(p.bars)+len(p.curves) == 0
	})
	var markers []*marker
	for _, key := range looks {
		// A series of one point has the like of it in its legend.
		if same := alike[key]; len(same) >= fewMarkers || len(same) == 2 && c.Marks[same[1].mark].inLegend() {
			markers = append(markers, same...)
		}
	}
	c.markers = newGrid(&c.work, markers, func(m *marker) geom.Rect { return m.box })
}

// isBorder reports whether a mark strokes the fill before it.
func (c *canvas) isBorder(i int) bool {
	return i > 0 && c.Marks[i].Kind == Stroke && c.Marks[i-1].Kind == Fill && c.Marks[i-1].Box == c.Marks[i].Box
}

// isBand reports whether rectangles are drawn by hand right across their clip, to shade a range.
func isBand(m *Mark) bool {
	box, within := m.Box.Grow(1), m.Clip.box
	return m.Note != "" && !m.inSeries() && (box.X0 < within.X0 && box.X1 > within.X1 || box.Y0 < within.Y0 && box.Y1 > within.Y1)
}

// isTip reports whether a small mark is the tip of the line before it.
func (c *canvas) isTip(i int) bool {
	if i == 0 || c.Marks[i-1].Kind != Stroke || len(c.Marks[i-1].Paths) == 0 {
		return false
	}
	line := c.Marks[i-1].Paths[len(c.Marks[i-1].Paths)-1]
	return !line.Closed && c.hasTip(i-1, line) && line.length() > 4 && c.Marks[i-1].Note == c.Marks[i].Note && len(c.Marks[i-1].Paths) == 1
}

// coveredData reports the boxes, such as legends and insets, that hide markers, curves or bars.
func (c *canvas) coveredData() {
	type series struct {
		mark  int
		paths []Path
		plot  *plot
	}
	var data []series
	plotted := map[int]bool{}
	for _, p := range c.plots {
		for _, i := range p.curves {
			data, plotted[i] = append(data, series{i, curvesOf(&c.Marks[i], p.polar), p}), true
		}
		for _, b := range p.bars {
			if !plotted[b.mark] {
				data, plotted[b.mark] = append(data, series{b.mark, c.Marks[b.mark].Paths, p}), true
			}
		}
	}
	for i := range c.Marks {
		if m := &c.Marks[i]; m.Kind == Stroke && !plotted[i] && slices.ContainsFunc(m.Paths, isGraph) {
			data = append(data, series{i, m.Paths, nil})
		}
	}
	seriesAt := newGrid(&c.work, data, func(s series) geom.Rect { return c.Marks[s.mark].Box })
	for _, j := range c.areas.items {
		cover := &c.Marks[j]
		box := c.extent(cover)
		if !cover.opaque() || min(box.Width(), box.Height()) < leastNode || c.full() {
			continue
		}
		labels, panel := c.contents(j, box)
		if plotted[j] {
			labels, panel = 0, false
		}
		// hides leaves out the rim, where things merely touch.
		hides := func(i int, p geom.Point) bool {
			return c.paints(j, p) && c.cutBy(c.Marks[i].Clip, p) == nil && c.Area.Has(p) && (cover.Kind == Image || c.distance(&cover.Outline, p) > leastOverlap)
		}
		var lost geom.Rect
		count, length, victim, inPlot := 0, 0.0, -1, false
		for s := range seriesAt.near(box) {
			m := &c.Marks[s.mark]
			inPlot = inPlot || s.plot != nil && s.plot.box.Grow(leastOverlap).Holds(box)
			// Bars may stand in front of bars, and areas in front of areas.
			if s.mark > j || !panel && s.plot == nil || plotted[j] && m.Paths[0].Closed || cover.inSeries() && c.isBorder(s.mark) {
				continue
			}
			hidden, whole, where := 0.0, 0.0, geom.Rect{}
			for _, path := range s.paths {
				whole += path.length()
				for p, piece := range c.samples(path, box, max(1, path.length()/5000)) {
					if hides(s.mark, p) {
						hidden, where = hidden+piece, where.Union(geom.Around(p).Grow(1))
					}
				}
			}
			// A label on a curve breaks it on purpose, for the label's own length.
			if panel && hidden > 5 || hidden > 20 && (labels == 0 && !slices.ContainsFunc(cover.Paths, func(p Path) bool { return p.Curved }) && hidden > 0.15*whole || hidden > 0.4*whole) {
				length, lost, victim = length+hidden, lost.Union(where), max(victim, s.mark)
			}
		}
		for m := range c.markers.near(box) {
			isDot := c.Marks[m.mark].Paths[0].Curved && math.Abs(m.box.Width()-m.box.Height()) < 0.1
			replaced := m.box.Centre().Sub(box.Centre()).Length() < 0.5 // by a node that is put on it
			if m.mark < j && (panel || inPlot || labels > 0 && isDot && !replaced) && !plotted[j] && hides(m.mark, m.box.Centre()) {
				count, lost, victim = count+1, lost.Union(m.box), max(victim, m.mark)
			}
		}
		if victim < 0 {
			continue
		}
		what := points(length) + " of the plotted data"
		if count > 0 {
			what = diag.Plural(count, "data point")
		}
		by := c.partOf(j)
		c.report(Covered, lost, by, Part{Note: c.Marks[victim].Note}, "%s hides %s", by.Name, what)
	}
}

// contents counts the labels that are drawn on a fill, and tells whether it is a
// panel: the ground of a legend or an inset, which has more on it than one text.
func (c *canvas) contents(j int, box geom.Rect) (labels int, panel bool) {
	for l := range c.labelAt.near(box) {
		if l.first() > j && box.Has(l.box.Centre()) {
			labels++
		}
	}
	const ahead = 12 // marks, past an inset's grid and ticks
	for i := j + 1; i < min(j+ahead, len(c.Marks)); i++ {
		m := &c.Marks[i]
		if len(m.Paths) > 0 && !box.Grow(leastOverlap).Holds(c.extent(m)) {
			break
		}
		// A rule of a formula stands between its glyphs.
		panel = panel || len(m.Paths) > 0 && !m.Box.Grow(leastOverlap).Holds(box) && (c.Marks[i-1].Kind != Text || m.Box.Height() > 1)
	}
	return labels, (panel || labels > 1) && c.Marks[j].Kind == Fill && c.Marks[j].Paths[0].area() > 0.9*box.Area()
}

// clippedData reports the points, peaks and bars that lie beyond a plot's limits.
func (c *canvas) clippedData() {
	plotAt := newGrid(&c.work, c.plots, func(p *plot) geom.Rect { return p.box })
	for _, p := range c.plots {
		// An inset shows a part on purpose.
		inset := plotAt.has(p.box, func(o *plot) bool { return o.box.Area() > 2*p.box.Area() && o.box.Has(p.box.Centre()) })
		for _, i := range p.curves {
			for _, path := range curvesOf(&c.Marks[i], p.polar) {
				if !inset {
					c.clippedCurve(p, i, path)
				}
			}
		}
		c.clippedBars(p)
	}
}

// beyond gives how far a point lies outside the plot, and the nearest point in it.
func (p *plot) beyond(point geom.Point) (float64, geom.Point) {
	nearest := geom.Point{X: min(max(point.X, p.box.X0), p.box.X1), Y: min(max(point.Y, p.box.Y0), p.box.Y1)}
	if centre := p.box.Centre(); p.polar {
		nearest = centre.Towards(point, min(1, p.box.Width()/2/point.Sub(centre).Length()))
	}
	return point.Sub(nearest).Length(), nearest
}

// isMarked reports whether a curve has a marker of its own at a point.
func (c *canvas) isMarked(i int, p geom.Point) bool {
	return c.markers.has(geom.Around(p), func(m *marker) bool {
		return m.box.Centre().Sub(p).Length() < 1.5 && c.Marks[m.mark].Note == c.Marks[i].Note
	})
}

// clippedCurve tells measured points, which should all show, from the samples of a
// function, which may well run off to infinity.
func (c *canvas) clippedCurve(p *plot, i int, path Path) {
	const (
		// pgfplots and TikZ take so many samples of a function unless told otherwise.
		usualSamples = 25
		mostMeasured = 20
		// A curve that returns from less than this share of the plot's height has lost a peak.
		highestPeak = 0.5
		mostProbed  = 200
	)
	var outside, sideways, marked int
	var farthest float64
	var at geom.Point
	first, last := -1, -1
	for k, point := range path.Points {
		far, nearest := p.beyond(point)
		if far < 1.5 {
			if last = k; first < 0 {
				first = k
			}
			continue
		}
		if outside++; !p.polar && nearest.X != point.X {
			sideways++
		}
		if far > farthest {
			farthest, at = far, nearest
		}
	}
	if outside == 0 || first < 0 {
		return
	}
	for _, point := range path.Points[first:min(last+1, first+mostProbed)] {
		if c.isMarked(i, point) {
			marked++
		}
	}
	n := len(path.Points)
	measured := marked >= 2 && n != usualSamples && (marked >= min(n-outside, mostProbed)*2/3 || path.Curved) || !path.Curved && n > 3 && n < mostMeasured && sideways == 0 && !path.rectilinear()
	what := diag.Plural(outside, "data point")
	switch returns := n-outside < last-first+1 || path.Closed; {
	case sideways > 0 && farthest > p.box.Width(): // the limits choose a window on a much longer series
		return
	case measured && 2*outside <= n && !path.Curved:
	case measured && 2*outside <= n, returns && sideways == 0 && farthest < highestPeak*p.box.Height() && 3*outside < n && (p.polar || isGraph(path)):
		what = "a part of a curve"
	default:
		return
	}
	c.report(Clipped, geom.Around(at).Grow(4), Part{Note: c.Marks[i].Note}, Part{}, "the plot's limits cut off %s, up to %s beyond them", what, points(farthest))
}

func (c *canvas) clippedBars(p *plot) {
	over := func(b bar) (ends [2]float64, sides float64) {
		if b.upright {
			return [2]float64{b.box.Y1 - p.box.Y1, p.box.Y0 - b.box.Y0}, max(p.box.X0-b.box.X0, b.box.X1-p.box.X1) / b.box.Width()
		}
		return [2]float64{p.box.X0 - b.box.X0, b.box.X1 - p.box.X1}, max(p.box.Y0-b.box.Y0, b.box.Y1-p.box.Y1) / b.box.Height()
	}
	// Bars may all stand on a line that lies beyond the limits, as zero does for an axis from 60 to 100.
	shared := [2]map[float64]int{{}, {}}
	for _, b := range p.bars {
		ends, _ := over(b)
		shared[0][math.Round(ends[0])]++
		shared[1][math.Round(ends[1])]++
	}
	var cut geom.Rect
	count, farthest, first := 0, 0.0, 0
	for _, b := range p.bars {
		ends, sides := over(b)
		loses := func(end int) bool { return ends[end] > 1.5 && shared[end][math.Round(ends[end])] == 1 }
		if shown := b.box.Intersect(p.box); !shown.Empty() && (loses(0) || loses(1) || sides > 0.25) {
			if count++; count == 1 {
				first = b.mark
			}
			cut, farthest = cut.Union(shown), max(farthest, b.box.Width()-shown.Width(), b.box.Height()-shown.Height())
		}
	}
	if count > 0 {
		c.report(Clipped, cut, Part{Note: c.Marks[first].Note}, Part{}, "the plot's limits cut %s short, by up to %s", diag.Plural(count, "bar"), points(farthest))
	}
}

// omittedPoints reports a scatter plot that has lost a few of its points. A line shows its own losses.
func (c *canvas) omittedPoints() {
	type series struct {
		omitted, shown int
		box            geom.Rect
	}
	byNote := map[string]*series{}
	var notes []string
	for i := range c.Marks {
		if m := &c.Marks[i]; m.Kind == Omitted {
			if byNote[m.Note] == nil {
				byNote[m.Note], notes = &series{}, append(notes, m.Note)
			}
			byNote[m.Note].omitted++
		}
	}
	var others geom.Rect
	for _, m := range c.markers.items {
		others = others.Union(m.box)
		if s := byNote[c.Marks[m.mark].Note]; s != nil {
			s.shown, s.box = s.shown+1, s.box.Union(m.box)
		}
	}
	for _, p := range c.plots {
		for _, i := range p.curves {
			delete(byNote, c.Marks[i].Note)
		}
	}
	for _, note := range notes {
		switch s := byNote[note]; {
		case s == nil:
		case 2*s.omitted <= s.shown:
			c.report(Clipped, s.box, Part{Note: note}, Part{}, "the plot's limits leave out %d of %s", s.omitted, diag.Plural(s.omitted+s.shown, "data point"))
		case s.omitted == 1 && s.shown == 0 && !others.Empty():
			c.report(Clipped, others, Part{Note: note}, Part{}, "the plot's limits leave out the only point of a series")
		}
	}
}
