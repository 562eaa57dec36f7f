package proofread

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// sample is prose with a formula or a citation in each sentence.
func sample(seed uint64, bytes int) string {
	random := rand.New(rand.NewPCG(seed, 0))
	var text strings.Builder
	for text.Len() < bytes {
		text.WriteString("Then")
		for range 8 + random.IntN(16) {
			text.WriteString(" " + pick(random, plainWords[:16]) + pick(random, []string{"", "", "", "ing", "er", "ness", "ly", "ed"}))
		}
		text.WriteString(pick(random, []string{" $a+b$. ", `~\cite{k}. `, " \\emph{so}.\n", ".\n\n"}))
	}
	return text.String()
}

func BenchmarkSplit(b *testing.B) {
	for name, size := range map[string]int{"12k": 12_000, "120k": 120_000} {
		old := sample(1, size)
		for kind, revised := range map[string]string{"typos": strings.ReplaceAll(old, "teh", "the"), "unrelated": sample(2, size)} {
			b.Run(name+"/"+kind, func(b *testing.B) {
				for b.Loop() {
					mustSplit(b, old, revised, Options{})
				}
			})
		}
	}
}
