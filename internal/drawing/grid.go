package drawing

import (
	"iter"
	"math"

	"galley/internal/geom"
)

// grid finds the items whose boxes meet a box, without looking at them all.
type grid[T any] struct {
	items []T
	boxes []geom.Rect
	area  geom.Rect
	side  int
	cells [][]int32
	// large items would fill too many cells, and are looked at every time.
	large []int32
	work  *budget
}

func newGrid[T any](work *budget, items []T, boxOf func(T) geom.Rect) *grid[T] {
	const mostSide, mostCells = 256, 64
	g := &grid[T]{items: items, boxes: make([]geom.Rect, len(items)), work: work, side: min(int(math.Sqrt(float64(len(items))))+1, mostSide)}
	for i, item := range items {
		g.boxes[i] = boxOf(item)
		g.area = g.area.Union(g.boxes[i])
	}
	g.cells = make([][]int32, g.side*g.side)
	for i, box := range g.boxes {
		x0, y0 := g.cell(box.X0, box.Y0)
		x1, y1 := g.cell(box.X1, box.Y1)
		if (x1-x0+1)*(y1-y0+1) > mostCells {
			g.large = append(g.large, int32(i))
			continue
		}
		for y := y0; y <= y1; y++ {
			for x := x0; x <= x1; x++ {
				g.cells[y*g.side+x] = append(g.cells[y*g.side+x], int32(i))
			}
		}
	}
	return g
}

func (g *grid[T]) cell(x, y float64) (column, row int) {
	index := func(share float64) int {
		if !(share > 0) {
			return 0
		}
		return int(min(share*float64(g.side), float64(g.side-1)))
	}
	return index((x - g.area.X0) / g.area.Width()), index((y - g.area.Y0) / g.area.Height())
}

// near walks, once each and in no useful order, the items whose boxes meet box.
func (g *grid[T]) near(box geom.Rect) iter.Seq[T] {
	return func(yield func(T) bool) {
		if len(g.items) == 0 || !g.area.Meets(box) || !g.work.spend(len(g.large)) {
			return
		}
		for _, i := range g.large {
			if g.boxes[i].Meets(box) && !yield(g.items[i]) {
				return
			}
		}
		x0, y0 := g.cell(box.X0, box.Y0)
		x1, y1 := g.cell(box.X1, box.Y1)
		for y := y0; y <= y1; y++ {
			for x := x0; x <= x1 && g.work.spend(1+len(g.cells[y*g.side+x])); x++ {
				for _, i := range g.cells[y*g.side+x] {
					if !g.boxes[i].Meets(box) {
						continue
					}
					// An item is in several cells, and counts in the first that both boxes have.
					if column, row := g.cell(g.boxes[i].X0, g.boxes[i].Y0); max(column, x0) == x && max(row, y0) == y && !yield(g.items[i]) {
						return
					}
				}
			}
		}
	}
}

// has reports whether an item whose box meets box is wanted.
func (g *grid[T]) has(box geom.Rect, wanted func(T) bool) bool {
	for item := range g.near(box) {
		if wanted(item) {
			return true
		}
	}
	return false
}

// budget counts the steps that are left to a check.
type budget int

func (b *budget) spend(steps int) bool {
	*b -= budget(steps)
	return *b > 0
}
