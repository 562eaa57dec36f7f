package references

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"galley/internal/document"
	"galley/references/bibtext"
)

// tally counts votes.
type tally[T cmp.Ordered] map[T]int

// commonest gives usual, unless something has more votes.
func (t tally[T]) commonest(usual T) T {
	for _, choice := range slices.Sorted(maps.Keys(t)) {
		if t[choice] > t[usual] {
			usual = choice
		}
	}
	return usual
}

// majority counts the votes for a thing, less those against.
type majority int

func (m *majority) vote(yes bool) {
	if yes {
		*m++
	} else {
		*m--
	}
}

func (m majority) holds() bool { return m > 0 }

// habits are how a database's entries are written.
type habits struct {
	// gap stands between entries, indent before a field, and ending after the last value.
	gap, indent, ending string
	// equals stands between a name and its value. With a width, names are padded to it.
	equals string
	width  int
	// types counts the spellings of each type. nameCase is "lower", "Title" or "UPPER".
	types    map[string]tally[string]
	nameCase string

	quotes, bareNumbers, sortedFields, givenFirst, date, journalTitle majority
	sortedKeys                                                        bool
	// proper holds the words whose capitals titles protect.
	proper map[string]bool
	keys   keyPattern
}

const (
	// sampledEntries of the latest show a database's habits.
	sampledEntries = 200
	// minSorted entries in order are no accident.
	minSorted = 5
)

func (b *Bibliography) entriesOf(file *document.File) []*entry {
	return slices.DeleteFunc(slices.Clone(b.entries), func(e *entry) bool { return e.file != file })
}

func compareKeys(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) }

func (b *Bibliography) habitsOf(file *document.File) habits {
	entries, text := b.entriesOf(file), file.Source.Text
	h := habits{types: map[string]tally[string]{}, proper: map[string]bool{}}
	h.sortedKeys = len(entries) >= minSorted && slices.IsSortedFunc(entries, func(a, b *entry) int { return compareKeys(a.Key, b.Key) })
	entries = entries[max(len(entries)-sampledEntries, 0):]
	gaps, indents, endings, equals, cases, widths := tally[string]{}, tally[string]{}, tally[string]{}, tally[string]{}, tally[string]{}, tally[int]{}
	voteBlank := func(t tally[string], text, blanks string) {
		if strings.Trim(text, blanks) == "" {
			t[text]++
		}
	}
	for i, e := range entries {
		fields := e.fields()
		if !e.Closed || len(fields) == 0 {
			continue
		}
		if i > 0 && strings.Contains(text[entries[i-1].To:e.From], "\n") {
			voteBlank(gaps, text[entries[i-1].To:e.From], "\n")
		}
		if spelt := text[e.From+1 : min(e.From+1+len(e.Type), e.To)]; strings.EqualFold(spelt, e.Type) {
			if h.types[e.Type] == nil {
				h.types[e.Type] = tally[string]{}
			}
			h.types[e.Type][spelt]++
		}
		voteBlank(endings, text[fields[len(fields)-1].To:e.To-1], ", \t\n")
		var names []string
		for _, f := range fields {
			before := text[e.From:f.From]
			voteBlank(indents, before[strings.LastIndexByte(before, '\n')+1:], " \t")
			name, after, _ := strings.Cut(text[f.From:f.Value.From], "=")
			bare := strings.TrimRight(name, " \t")
			voteBlank(equals, name[len(bare):]+"="+after, " \t=")
			widths[len(name)]++
			cases[caseOf(bare)]++
			value := text[f.Value.From:f.Value.To]
			switch f.Name {
			case "year":
				_, isBare := number(value)
				h.bareNumbers.vote(isBare)
			case "title":
				h.quotes.vote(strings.HasPrefix(value, `"`))
				learnProper(h.proper, f.Text(text, nil))
			}
			names = append(names, f.Name)
		}
		h.sortedFields.vote(len(names) > 3 && slices.IsSorted(names))
		if author := e.text("author"); strings.Contains(author, " ") {
			h.givenFirst.vote(!strings.Contains(author, ","))
		}
		h.date.vote(e.text("date") != "")
		if e.Type == "article" {
			h.journalTitle.vote(e.text("journaltitle") != "")
		}
	}
	h.gap, h.indent, h.ending = gaps.commonest("\n\n"), indents.commonest("  "), endings.commonest(",\n")
	h.equals, h.nameCase, h.keys = equals.commonest(" = "), cases.commonest("lower"), learnKeys(entries)
	if width := widths.commonest(0); widths[width] > equals[h.equals] && len(equals) > 1 {
		h.width, h.equals = width, h.equals[strings.IndexByte(h.equals, '='):]
	}
	if len(entries) == 0 {
		h.date, h.journalTitle = 1, 1 // these count only under biblatex
	}
	return h
}

func caseOf(name string) string {
	switch first, _ := utf8.DecodeRuneInString(name); {
	case !unicode.IsUpper(first):
		return "lower"
	case name == strings.ToUpper(name):
		return "UPPER"
	}
	return "Title"
}

func inCase(name, how string) string {
	switch _, size := utf8.DecodeRuneInString(name); how {
	case "UPPER":
		return strings.ToUpper(name)
	case "Title":
		return strings.ToUpper(name[:size]) + name[size:]
	}
	return name
}

// learnProper notes words such as {B}yzantine and {Markov}, if the title protects only a few.
func learnProper(proper map[string]bool, title string) {
	words := strings.Fields(title)
	if strings.Count(title, "{")*2 > len(words) {
		return
	}
	for i, word := range words {
		if i > 0 && !strings.HasSuffix(words[i-1], ":") && strings.HasPrefix(word, "{") && strings.Contains(word, "}") {
			if folded := bibtext.Words(bibtext.Plain(word)); len(folded) > 0 && !bibtext.IsStopWord(folded[0]) {
				proper[folded[0]] = true
			}
		}
	}
}

// field is a field to be written. Its value is TeX, without delimiters unless raw is set.
type field struct {
	name, value string
	raw         bool
}

func (h habits) typeName(name string) string { return h.types[name].commonest(name) }

func (h habits) value(f field) string {
	_, isNumber := number(f.value)
	switch {
	case f.raw || isNumber && h.bareNumbers.holds() && f.name != "eprint":
		return f.value
	case h.quotes.holds() && len(bibtext.SplitOutside(f.value, `"`)) == 1:
		return `"` + f.value + `"`
	}
	return "{" + f.value + "}"
}

func (h habits) field(f field) string {
	padding := ""
	if h.width > 0 {
		padding = strings.Repeat(" ", max(h.width-len(f.name), 1))
	}
	return inCase(f.name, h.nameCase) + padding + h.equals + h.value(f)
}

func (h habits) entry(kind, key string, fields []field) string {
	if h.sortedFields.holds() {
		fields = slices.SortedStableFunc(slices.Values(fields), func(a, b field) int { return strings.Compare(a.name, b.name) })
	}
	var text strings.Builder
	text.WriteString("@" + h.typeName(kind) + "{" + key)
	for _, f := range fields {
		text.WriteString(",\n" + h.indent + h.field(f))
	}
	return text.String() + h.ending + "}"
}
