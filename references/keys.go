package references

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"galley/references/bibtext"
	"galley/references/literature"
)

// keyPattern makes keys such as knuth1984literate, Knuth:1984, knuth_literate_1984 and DLS88.
type keyPattern struct {
	// parts are letters of keyParts, which are joined by separator.
	parts, separator string
}

// keyParts are what a work's key may be made of. A is the first author, I the initials of all, Y the
// year, y its last two digits and W the first word of the title. a, i and w are in lower case.
type keyParts map[rune]string

func asciiWords(text string) []string {
	return slices.DeleteFunc(bibtext.Words(text), func(word string) bool { return strings.ContainsFunc(word, func(r rune) bool { return r > 'z' }) })
}

// maxKeyPart keeps the key of an organisation's work short enough to type.
const maxKeyPart = 20

func partsOf(w literature.Work) keyParts {
	var author, initials, word, year string
	clip := func(word string) string { return word[:min(len(word), maxKeyPart)] }
	notStop := func(text string) []string { return slices.DeleteFunc(asciiWords(text), bibtext.IsStopWord) }
	title := notStop(bibtext.Readable(w.Title))
	for i, name := range w.People()[:min(len(w.People()), namedAuthors+1)] {
		words := asciiWords(name.Family)
		if name.Given == "" {
			words = notStop(name.Family)
			words = words[:min(len(words), 1)]
		}
		if len(words) > 0 {
			initials += words[len(words)-1][:1]
			if i == 0 {
				author = clip(strings.Join(words, ""))
			}
		}
	}
	if author == "" && len(title) > 0 {
		author, title = clip(title[0]), title[1:]
	}
	author = cmp.Or(author, "ref")
	if len(initials) < 2 {
		initials = inCase(author[:min(len(author), 3)], "Title")
	} else {
		initials = strings.ToUpper(initials)
	}
	if len(title) > 0 {
		word = clip(title[0])
	}
	if w.Year > 0 {
		year = strconv.Itoa(w.Year)
	}
	return keyParts{
		'a': author, 'A': inCase(author, "Title"), 'i': strings.ToLower(initials), 'I': initials,
		'Y': year, 'y': year[max(len(year)-2, 0):], 'w': word, 'W': inCase(word, "Title"),
	}
}

func (k keyPattern) key(p keyParts) string {
	var parts []string
	for _, letter := range k.parts {
		if p[letter] != "" {
			parts = append(parts, p[letter])
		}
	}
	return strings.Join(parts, k.separator)
}

// learnKeys gives the pattern that explains most of the keys. One that explains only a key's start counts for less.
func learnKeys(entries []*entry) keyPattern {
	var known []keyParts
	for _, e := range entries {
		known = append(known, partsOf(e.work(namedAuthors+1)))
	}
	best, most := keyPattern{parts: "aYw"}, 0
	for parts := range strings.FieldsSeq("aYw aY ay AY Ay AYW AYw ayw awY AWY Iy IY iy") {
		for _, separator := range []string{"", ":", "_", "-"} {
			pattern, score := keyPattern{parts, separator}, 0
			for i, e := range entries {
				if key := pattern.key(known[i]); key == e.Key {
					score += 3
				} else if strings.HasPrefix(e.Key, key) {
					score++
				}
			}
			if score > most {
				best, most = pattern, score
			}
		}
	}
	return best
}

// unusedKey adds a letter to a key that is taken.
func unusedKey(key string, taken map[string]bool) string {
	candidate := key
	for n := 1; taken[strings.ToLower(candidate)]; n++ {
		candidate = key + "-" + strconv.Itoa(n)
		if n < 26 {
			candidate = key + string(rune('a'+n))
		}
	}
	return candidate
}
