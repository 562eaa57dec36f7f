package check

import (
	"slices"

	"galley/internal/align"
)

const (
	// maxAlignCells bounds the table that aligns a stretch in which no page is
	// unchanged: 2,000 pages on each side. Longer ones are paired in order.
	maxAlignCells = 4_000_000
	// pairBonus makes two unrelated pages in the same place one changed page,
	// rather than one removed and one added.
	pairBonus = 0.02
)

// pair is a page of each document, from 1. A page with no partner has 0.
type pair struct{ old, new int }

// ambiguous reports whether there is more than one sensible way to pair a stretch's pages.
func ambiguous(s align.Hunk) bool {
	m, n := s.A1-s.A0, s.B1-s.B0
	return m > 0 && n > 0 && m+n > 2 && m*n <= maxAlignCells
}

// unmatched gives the stretches between the pages that have the same digest in
// both documents. Pages that repeat, as blank ones do, anchor nothing.
func unmatched(old, fresh []string) []align.Hunk {
	a, b := align.IDs(old, fresh)
	for i, digest := range old {
		if digest == "" {
			a[i] = -1
		}
	}
	return align.Gaps(a, b)
}

// pairUp pairs a stretch's pages, in order, so that the pairs are most alike.
// likeness is from 0 to 1, and is asked only of an ambiguous stretch.
func pairUp(s align.Hunk, likeness func(old, fresh int) float64) []pair {
	m, n := s.A1-s.A0, s.B1-s.B0
	// best[i][j] is the score of the pages from i and j on.
	var best [][]float32
	if ambiguous(s) {
		best = slices.Collect(slices.Chunk(make([]float32, (m+1)*(n+1)), n+1))
		for i := m - 1; i >= 0; i-- {
			for j := n - 1; j >= 0; j-- {
				like := likeness(s.A0+i, s.B0+j)
				best[i][j] = max(best[i+1][j], best[i][j+1], best[i+1][j+1]+float32(pairBonus+like*like))
			}
		}
	}
	var pairs []pair
	for i, j := 0, 0; i < m || j < n; {
		both := i < m && j < n
		if both && best != nil {
			like := likeness(s.A0+i, s.B0+j)
			both = best[i][j] == best[i+1][j+1]+float32(pairBonus+like*like)
		}
		switch {
		case both:
			i, j = i+1, j+1
			pairs = append(pairs, pair{s.A0 + i, s.B0 + j})
		case j == n || i < m && best[i][j] == best[i+1][j]:
			i++
			pairs = append(pairs, pair{old: s.A0 + i})
		default:
			j++
			pairs = append(pairs, pair{new: s.B0 + j})
		}
	}
	return pairs
}

// overlap estimates the share of their features that two pages have in common,
// from their sketches. Two blank pages are alike.
func overlap(a, b []uint32) float64 {
	// The smallest hashes of the union are a fair sample of it.
	sample := max(len(a), len(b))
	if sample == 0 {
		return 1
	}
	shared := 0
	for range sample {
		switch {
		case len(a) == 0 || len(b) == 0:
		case a[0] == b[0]:
			a, b, shared = a[1:], b[1:], shared+1
		case a[0] < b[0]:
			a = a[1:]
		default:
			b = b[1:]
		}
	}
	return float64(shared) / float64(sample)
}
