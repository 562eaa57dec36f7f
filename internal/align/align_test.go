package align

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestHunksTurnOneListIntoTheOther(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ids := rapid.SliceOfN(rapid.Int32Range(0, 150), rapid.IntRange(0, 200).Draw(t, "least"), 400)
		a, b := ids.Draw(t, "a"), ids.Draw(t, "b")
		var made []rune
		at := 0
		for _, h := range Hunks(a, b) {
			made, at = slices.Concat(made, a[at:h.A0], b[h.B0:h.B1]), h.A1
		}
		if made = append(made, a[at:]...); !slices.Equal(made, b) {
			t.Fatalf("got %v", made)
		}
	})
}

func TestTextThatSlidAlongIsTwoHunks(t *testing.T) {
	text := make([]rune, 1000)
	for i := range text {
		text[i] = rune(i)
	}
	want := []Hunk{{0, 0, 0, 300}, {400, 700, 700, 700}}
	if got := Hunks(text[300:], text[:700]); !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}
