package proofread

import (
	_ "embed"
	"slices"
	"strings"
	"sync"

	"galley/internal/align"
)

//go:embed words.txt
var wordTable string

// wordClass maps each word of a class to its line in words.txt.
type wordClass map[string]int

var wordClasses = sync.OnceValue(func() map[string]wordClass {
	classes := map[string]wordClass{}
	var current wordClass
	for n, line := range strings.Split(wordTable, "\n") {
		if name, ok := strings.CutPrefix(line, "= "); ok {
			current = wordClass{}
			classes[name] = current
		} else if !strings.HasPrefix(line, "#") {
			for w := range strings.FieldsSeq(line) {
				current[w] = n
			}
		}
	}
	return classes
})

func isA(class, w string) bool { return wordClasses()[class][w] != 0 }

// resemblance says how one word relates to the word that replaces it.
type resemblance int

const (
	unlike resemblance = iota
	// respelt is right or wrong whatever else changes in the sentence.
	respelt
	// inflected is another form of the word, which depends on the sentence.
	inflected
)

func likeness(before, after string) resemblance {
	const longestWord = 40 // bytes; the distance takes quadratic time
	a, b := strings.ToLower(before), strings.ToLower(after)
	forms := wordClasses()["forms"]
	switch {
	case a == b || forms[a] != 0 && forms[a] == forms[b]:
		return inflected
	case isA("function", a) && isA("function", b), max(len(a), len(b)) > longestWord, min(len(a), len(b)) < 2:
		return unlike
	}
	if stem := commonPrefix(a, b); stem >= 3 && isEnding(a[stem:]) && isEnding(b[stem:]) {
		return inflected
	}
	allowed := 1
	if min(len(a), len(b)) > 5 {
		allowed = 2
	}
	if align.EditDistance(a, b, allowed) <= allowed {
		return respelt
	}
	return unlike
}

func isEnding(text string) bool {
	return slices.Contains([]string{"", "s", "es", "d", "ed", "ing", "y", "ies", "ied", "ly"}, text)
}
