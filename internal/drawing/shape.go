package drawing

import (
	"math"
	"slices"

	"galley/internal/geom"
)

const (
	// leastNode is the side of the smallest node. Markers and arrow tips are smaller.
	leastNode = 9
	// leastOverlap is how deep one thing must lie in another to be seen there.
	leastOverlap = 1
	// reach is how far an arrow's tip and shortening may leave its line from a node.
	reach = 8
)

// shape is a closed path that is filled, stroked or both, from mark first to mark last.
type shape struct {
	Outline
	first, last int
	// visible says that it differs from what is behind it, and solid that it hides that.
	visible, solid bool
	// labels are its own, not those of the shapes in it.
	labels []*label
	// holds says that other shapes lie in it, and ends counts the lines that end on it.
	holds bool
	ends  int
}

// textBox is the box around the shape's own text.
func (s *shape) textBox() (box geom.Rect) {
	for _, l := range s.labels {
		box = box.Union(l.box)
	}
	return box
}

// labelled reports whether the shape is drawn around its text.
func (s *shape) labelled() bool {
	off := s.textBox().Centre().Sub(s.Box.Centre())
	return len(s.labels) > 0 && math.Abs(off.X) < 2+0.2*s.Box.Width() && math.Abs(off.Y) < 2+0.2*s.Box.Height()
}

// ownsText reports whether the shape's text is drawn right after it, as a node's is.
func (s *shape) ownsText() bool { return len(s.labels) > 0 && s.labels[0].first() == s.last+1 }

// isNode reports whether the shape stands for one thing in a diagram.
func (s *shape) isNode() bool {
	const largestBlank = 45
	// A plane or a set has other things' texts in it, however they are centred.
	region := s.labelled() && !s.ownsText() && (s.Box.Area() > 40*s.textBox().Area() || len(s.labels) > 2 && s.labels[0].note != s.labels[len(s.labels)-1].note)
	return s.visible && !s.holds && (s.labelled() && !region || s.ends > 0 && s.isRound() && s.Box.Width() < largestBlank && math.Abs(s.Box.Width()-s.Box.Height()) < 1)
}

// isRound reports whether the shape is a circle or an ellipse.
func (s *shape) isRound() bool {
	return s.Paths[0].Curved && s.Paths[0].area() < 0.81*s.Box.Area()
}

func (c *canvas) readShapes() {
	var s *shape
	for i := range c.Marks {
		m := &c.Marks[i]
		if len(m.Paths) == 0 || !m.Paths[0].Closed || min(m.Box.Width(), m.Box.Height()) < leastNode || !m.Box.Meets(c.Area) ||
			m.Clip != nil && !m.Clip.box.Grow(leastOverlap).Holds(m.Box) {
			continue
		}
		// Further paths may draw inside it, as the rim of a cylinder does.
		border := Outline{Paths: m.Paths[:1], Box: m.Box}
		if len(m.Paths) > 1 && (m.Paths[1].Closed || !geom.Around(m.Paths[0].Points...).Grow(leastOverlap).Holds(m.Box)) {
			continue
		}
		if s == nil || s.last < i-2 || s.Box != m.Box {
			s = &shape{Outline: border, first: i}
			c.shapes = append(c.shapes, s)
		}
		behind, known := c.paint(c.Ground, m.Box.Centre(), -1, s.first)
		s.last, s.solid = i, s.solid || m.Kind == Fill && m.opaque()
		s.visible = s.visible || !known || m.Colour.Over(behind, m.Alpha).Distance(behind) > 0.03
	}
	c.shapeAt = newGrid(&c.work, c.shapes, func(s *shape) geom.Rect { return s.Box })
	for _, l := range c.labels {
		// A node's text follows its shape. Other text belongs to the smallest shape around it.
		var own, smallest *shape
		for s := range c.shapeAt.near(geom.Around(l.box.Centre())) {
			if s.solid && s.first > l.first() || !c.inside(&s.Outline, l.box.Centre()) {
				continue
			}
			if n := len(s.labels); s.last == l.first()-1 || n > 0 && s.labels[n-1].group == l.group && s.labels[n-1].last() == l.first()-1 {
				own = s
			}
			if smallest == nil || s.Box.Area() < smallest.Box.Area()-1 || s.Box.Area() < smallest.Box.Area()+1 && s.first > smallest.first {
				smallest = s
			}
		}
		if own == nil {
			own = smallest
		}
		if own != nil {
			own.labels = append(own.labels, l)
		}
	}
	for _, s := range c.shapes {
		ringsNodes := s.isRound() && len(s.labels) > 2 && !s.ownsText() // an ellipse around bare nodes
		s.holds = ringsNodes || c.shapeAt.has(s.Box, func(o *shape) bool {
			return o.visible && o.Box.Area() < 0.7*s.Box.Area() && s.Box.Holds(o.Box) && c.inside(&s.Outline, o.Box.Centre())
		})
	}
	c.eachEdge(func(_ int, _ Path, ends []*shape) {
		for _, s := range ends {
			s.ends++
		}
	})
}

// eachEdge visits the open strokes that end at a shape, with the shape at each such end.
func (c *canvas) eachEdge(visit func(i int, path Path, ends []*shape)) {
	for i := range c.Marks {
		m := &c.Marks[i]
		for _, path := range m.Paths {
			if m.Kind != Stroke || path.Closed || len(c.shapes) == 0 || path.length() < leastNode {
				continue
			}
			var ends []*shape
			for _, p := range [2]geom.Point{path.Points[0], path.Points[len(path.Points)-1]} {
				var nearest *shape
				least := float64(reach)
				for s := range c.shapeAt.near(geom.Around(p).Grow(reach)) {
					if d := min(c.distance(&s.Outline, p), s.Box.Centre().Sub(p).Length()); d < least && s.visible {
						nearest, least = s, d
					}
				}
				if nearest != nil {
					ends = append(ends, nearest)
				}
			}
			if len(ends) > 0 {
				visit(i, path, ends)
			}
		}
	}
}

// intrusion gives how deep a path lies in a shape at most, and where.
func (c *canvas) intrusion(path Path, s *shape) (deepest float64, at geom.Point) {
	for p := range c.samples(path, s.Box, 1) {
		if d := c.depth(&s.Outline, p); d > deepest {
			deepest, at = d, p
		}
	}
	return deepest, at
}

// protrusion gives how far a shape reaches out of another.
func (c *canvas) protrusion(s, from *shape) (farthest float64) {
	for _, p := range s.Paths[0].Points {
		farthest = max(farthest, -c.depth(&from.Outline, p))
	}
	return farthest
}

func (c *canvas) overlappingShapes() {
	for _, s := range c.shapes {
		if !s.visible && s.solid && s.labelled() {
			c.bites(s)
		}
		if !s.isNode() && !s.isGroup() {
			continue
		}
		for o := range c.shapeAt.near(s.Box) {
			if s.isNode() && (o.isNode() && o.first < s.first || o.isTwinOf(s) || o.holds && o.visible && o.Box.Area() > 1.5*s.Box.Area()) ||
				s.isGroup() && o.isGroup() && o.first < s.first && !c.share(s, o) {
				c.collide(s, o)
			}
		}
	}
}

// bites reports a label, filled with the colour behind it, whose text rubs out a piece of a node's border.
func (c *canvas) bites(s *shape) {
	text := s.textBox()
	corners := cornersOf(text)
	for o := range c.shapeAt.near(text) {
		// A title is centred on the border, or lies along it.
		if !o.isNode() || o.last > s.first || c.depth(&o.Outline, text.Centre()) > -text.Height()/2 {
			continue
		}
		if depth, _ := c.intrusion(Path{Points: corners[:], Closed: true}, o); depth >= leastOverlap {
			label := s.labels[0].part()
			c.report(ShapeOverlap, text, label, c.partOfShape(o), "the label %s reaches %s into %s", label.Name, points(depth), o.name())
		}
	}
}

// isTwinOf reports whether a disc that is no node by itself, for want of text and edges, looks like a node.
func (s *shape) isTwinOf(node *shape) bool {
	return !s.isNode() && s.visible && s.solid && s.isRound() && len(node.labels) == 0 && s.last-s.first == node.last-node.first && s.last > s.first &&
		math.Abs(s.Box.Width()-node.Box.Width())+math.Abs(s.Box.Height()-node.Box.Height()) < 0.5
}

// isGroup reports whether the shape is a box around others.
func (s *shape) isGroup() bool { return s.visible && s.holds && s.Paths[0].area() > 0.9*s.Box.Area() }

// share reports whether a shape or a text is in both of two groups, which then overlap on purpose.
func (c *canvas) share(s, o *shape) bool {
	both := s.Box.Intersect(o.Box)
	return c.labelAt.has(both, func(l *label) bool { return both.Holds(l.box) }) ||
		c.shapeAt.has(both, func(inner *shape) bool { return both.Holds(inner.Box) })
}

// isSet tells the circles of a Venn diagram or of a construction, which are large for their text.
func (s *shape) isSet() bool {
	text, size := s.textBox(), s.Box.Height()
	if s.ends > 0 {
		return s.isRound() && !s.solid && size > 50 && len(s.labels) > 0 && !s.ownsText()
	}
	return s.isRound() && (!s.solid && size > 40 && text.Width() < 0.7*s.Box.Width() || s.Box.Area() > 12*text.Area() && size > 50)
}

// collide reports a node that lies partly in another, or in a box around others.
func (c *canvas) collide(s, o *shape) {
	// sitsOn tells a title, a port or a badge, which is centred on a border on purpose.
	sitsOn := func(s, o *shape) bool {
		return (s.first > o.first && s.solid || len(s.labels) == 0) && s.Box.Area() < 0.5*o.Box.Area() && c.distance(&o.Outline, s.Box.Centre()) < leastOverlap
	}
	// A legend may lie across its plot's frame.
	if c.full() || o.holds && c.Marks[s.first].inLegend() || s.isSet() && (o.isSet() || o.isRound()) || sitsOn(s, o) || sitsOn(o, s) || s.Box.Grow(3).Holds(o.Box) && o.Box.Grow(3).Holds(s.Box) {
		return
	}
	depth, _ := c.intrusion(s.Paths[0], o)
	other, _ := c.intrusion(o.Paths[0], s)
	shared := s.Box.Intersect(o.Box)
	if max(depth, other) < leastOverlap || min(c.protrusion(s, o), c.protrusion(o, s)) < 2*leastOverlap {
		return
	}
	verb := "overlaps"
	if o.holds && !s.holds {
		verb = "straddles the border of"
	}
	c.report(ShapeOverlap, s.Box, c.partOfShape(s), c.partOfShape(o), "%s %s %s by %s", s.name(), verb, o.name(), points(shared.Width(), shared.Height()))
}

// strayEdges reports the edges that pass through a node on their way between others.
func (c *canvas) strayEdges() {
	c.eachEdge(func(i int, path Path, ends []*shape) {
		m := &c.Marks[i]
		// The lines of a grid end on a frame, which is no node.
		if len(ends) < 2 && !c.hasTip(i, path) || all(ends, func(s *shape) bool { return s.holds }) || len(ends) == 2 && ends[0] == ends[1] && !ends[0].isNode() {
			return
		}
		// A faint line is part of the background, and a dotted one a guide.
		if !m.standsOut(m.Colour.Over(c.Ground, m.Alpha).Distance(c.Ground), faint) || m.Duty < 0.3 && !c.hasTip(i, path) {
			return
		}
		// A line that ends under the middle of nodes was drawn first, and they were put on it.
		underlies := all([]geom.Point{path.Points[0], path.Points[len(path.Points)-1]}, func(end geom.Point) bool {
			j := c.coverOf(i, end)
			return j >= 0 && c.Marks[j].Box.Centre().Sub(end).Length() < leastOverlap
		})
		for s := range c.shapeAt.near(geom.Around(path.Points...)) {
			band := s.ends == 0 && s.Box.Width() > 4*s.Box.Height() && s.Box.Width() > 2*s.textBox().Width() // a layer that edges are meant to cross
			if !s.isNode() || band || slices.Contains(ends, s) || c.full() ||
				c.depth(&s.Outline, path.Points[0]) > -leastOverlap || c.depth(&s.Outline, path.Points[len(path.Points)-1]) > -leastOverlap {
				continue
			}
			depth, at := c.intrusion(path, s)
			if depth < leastOverlap || c.cutBy(m.Clip, at) != nil {
				continue
			}
			// A node that hides the line is its label or a station on it, unless it has edges of its own.
			centred := depth > 0.9*c.depth(&s.Outline, s.Box.Centre())-0.5
			if !c.shows(i, at) && (s.ends == 0 || len(ends) < 2) || centred && (s.ends == 0 || underlies) && s.first > i && s.solid {
				continue
			}
			c.report(ShapeOverlap, s.Box, Part{Note: m.Note}, c.partOfShape(s), "an edge passes through %s, %s deep", s.name(), points(depth))
		}
	})
}

// hasTip reports whether a small mark follows a stroke at its end, as an arrow's tip does.
func (c *canvas) hasTip(i int, path Path) bool {
	return i+1 < len(c.Marks) && len(c.Marks[i+1].Paths) > 0 && geom.Around(path.Points[len(path.Points)-1]).Grow(2*reach).Holds(c.Marks[i+1].Box)
}
