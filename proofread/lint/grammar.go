package lint

import (
	"cmp"
	"slices"
	"strings"

	"galley/internal/lazy"
	"galley/proofread/dictionary"
)

// sentenceWords gives the words as the rules see them. A start comes before each
// sentence, and one placeholder stands for a name or for words joined by hyphens.
func sentenceWords(words []word) []word {
	start := word{&Token{}, lexemeOf("<start>")}
	other, name, compound := lexemeOf(placeholders[Other]), lexemeOf("<name>"), lexemeOf("<compound>")
	seen := append(make([]word, 0, len(words)+len(words)/8), word{start.Token, other})
	for _, w := range words {
		if w.Starts {
			seen = append(seen, start)
		}
		switch last := &seen[len(seen)-1]; {
		case !IsEnglish(w.Locale), w.SetOff && w.is("article"): // an article by itself is named, not used
			w.lexeme = other
		case w.Joined:
			last.lexeme = compound
			continue
		case w.Kind == Word && w.isName() && w.Text != "I":
			w.lexeme = name
		}
		seen = append(seen, w)
	}
	return append(seen, start)
}

func grammar(all []word) (findings []Finding) {
	words := sentenceWords(all)
	for i := 1; i < len(words)-1; i++ {
		if f, found := repeated(words, i); found {
			findings = append(findings, f)
		} else if f, found := wrongArticle(words, i); found {
			findings = append(findings, f)
		} else if at := slices.IndexFunc(words[i].rules(), func(r *rule) bool { return r.matches(words, i) }); at >= 0 {
			findings = append(findings, words[i].rules()[at].finding(words, i))
		}
	}
	return findings
}

func (r *rule) matches(words []word, i int) bool {
	end := i + len(r.marked)
	return matchRun(r.before, words, i-1, -1) && matchRun(r.marked, words, i, 1) && matchRun(r.after, words, end, 1) && isPlainRun(words[i:end])
}

// isPlainRun is false if there is source between the words, which a suggestion would remove.
func isPlainRun(words []word) bool {
	for i := 1; i < len(words); i++ {
		if words[i].From != words[i-1].To+1 {
			return false
		}
	}
	return true
}

// matchRun matches elements against the words from at on, going by step.
func matchRun(elements []element, words []word, at, step int) bool {
	if len(elements) == 0 {
		return true
	}
	e := &elements[0]
	for count := 0; ; count, at = count+1, at+step {
		if count >= e.least && matchRun(elements[1:], words, at, step) {
			return true
		}
		if count == e.most || at < 0 || at >= len(words) || !e.matches(words[at].lexeme) {
			return false
		}
	}
}

func (r *rule) finding(words []word, i int) Finding {
	marked := words[i : i+len(r.marked)]
	f := Finding{From: marked[0].From, To: marked[len(marked)-1].To, Kind: Grammar, Reason: r.reason}
	for _, template := range r.suggestions {
		parts := strings.Fields(template)
		for at, part := range parts {
			if letters, inflects := strings.CutPrefix(part, ":"); inflects {
				parts[at] = inflect(marked[0].text, dictionary.ParseTags(letters))
			} else if part == "1" || part == "2" {
				parts[at] = marked[part[0]-'1'].text
			}
		}
		if len(parts) > 1 && parts[0] == "a" {
			parts[0] = cmp.Or(dictionary.Lookup(parts[1]).Article, "a")
		}
		if text := strings.Join(parts, " "); !slices.Contains(parts, "") && text != marked[0].text || len(marked) > 1 {
			f.Suggestions = append(f.Suggestions, inCaseOf(marked[0].Text, text))
		}
	}
	return f
}

// inflect also knows the verbs that are small words.
func inflect(text string, wanted dictionary.Tags) string {
	for _, forms := range [][2]string{{"are", "is"}, {"were", "was"}, {"have", "has"}, {"do", "does"}, {"don't", "doesn't"}} {
		if text == forms[0] && wanted == dictionary.ThirdPerson {
			return forms[1]
		} else if text == forms[1] && wanted == dictionary.Verb {
			return forms[0]
		}
	}
	return dictionary.Inflect(text, wanted)
}

// repeated finds a word, or two, written twice.
func repeated(words []word, i int) (Finding, bool) {
	isWord := func(w word) bool { return w.Kind == Word && w.text[0] != '<' && len(w.text) > 1 || w.text == "a" }
	for length := 1; length <= 2 && i+2*length < len(words); length++ {
		run := words[i : i+2*length]
		if run[0].text != run[length].text || run[length-1].text != run[2*length-1].text || !isWord(run[0]) || !isWord(run[length-1]) || !isPlainRun(run) {
			continue
		}
		// "the tools we use use Python", "agreed on on Monday", "the verb it applies to to agree", "more and more and more".
		before := words[i-1]
		if length == 1 && (run[0].is("doubles") || endsRelativeClause(words, i) ||
			run[0].is("particle") && (before.Tags&(dictionary.Verb|dictionary.Past|dictionary.Participle) != 0 || endsRelativeClause(words, i-1))) ||
			length == 2 && (run[0].text == "and" || run[1].text == "and" || !run[0].is("small") || !run[1].is("small")) && (run[0].is("link") || run[1].is("link")) ||
			before.text == run[length-1].text || words[i+2*length].text == run[0].text {
			continue
		}
		once := run[0].Text
		if length == 2 {
			once += " " + run[1].Text
		}
		return Finding{run[0].From, run[2*length-1].To, Grammar, "written twice", []string{once}}, true
	}
	return Finding{}, false
}

// endsRelativeClause reports whether a word may be the verb of a clause that is part of another, as in "what
// it does" and "the keys we hold".
func endsRelativeClause(words []word, i int) bool {
	if i < 2 || words[i].Tags&(dictionary.Verb|dictionary.ThirdPerson|dictionary.Past) == 0 && !words[i].is("auxiliary") {
		return false
	}
	if words[i-1].is("pronoun") {
		return !words[i-2].is("clause")
	}
	const longestSubject = 3 // words
	subject := words[max(i-1-longestSubject, 0) : i-1]
	return slices.ContainsFunc(subject, func(w word) bool { return w.text == "what" || w.text == "whatever" })
}

func wrongArticle(words []word, i int) (Finding, bool) {
	w, next := words[i], words[i+1]
	if next.text == "``" || next.text == "“" {
		next = words[min(i+2, len(words)-1)]
	}
	if w.text != "a" && w.text != "an" || words[i-1].is("label") || next.is("small") || next.is("after-name") || next.Usual == dictionary.ThirdPerson {
		return Finding{}, false
	}
	wanted := articleFor(next)
	if wanted == "" || wanted == w.text {
		return Finding{}, false
	}
	reason := map[string]string{"a": `"a" before a consonant sound`, "an": `"an" before a vowel sound`}[wanted]
	return Finding{w.From, w.To, Grammar, reason, []string{inCaseOf(w.Text, wanted)}}, true
}

var firstSymbol = lazy.Regexp(`^(?:\$|\\\()\(?(?:([a-z])[ $\\+_^-]|\\([a-z]+))`)

// articleFor gives the article that a token takes, or "" unless its sound is certain.
func articleFor(w word) string {
	text := strings.ToLower(w.Text)
	switch {
	case w.Kind == Number:
		digits := text[:len(text)-len(strings.TrimLeft(text, "0123456789"))]
		if digits[0] == '8' || digits == "11" || digits == "18" {
			return "an"
		} else if digits[0] != '1' || len(digits) < 4 {
			return "a"
		}
	case w.Kind == Formula:
		// A formula is read out from its first symbol: "an $n$-type", "a $\sigma$-algebra".
		switch found := firstSymbol().FindStringSubmatch(text); {
		case found == nil:
		case found[1] != "":
			return articleForLetter(found[1][0])
		case lexemeOf(found[2]).is("symbol"):
			// \varepsilon is read as "epsilon".
			return map[bool]string{true: "an", false: "a"}[isVowel(strings.TrimPrefix(found[2], "var")[0])]
		}
	case w.Kind != Word:
	case len(text) == 1 && (w.text == "<compound>" || w.text == "<name>"):
		return articleForLetter(text[0])
	case hasInnerCapital(w.Text):
		// An acronym that cannot be said as a word is spelt out.
		if letters := acronym(w.Text); letters != "" && len(letters) <= 4 && !strings.ContainsAny(letters, "AEIOUY") && letters != "SQL" && letters != "SNP" {
			return articleForLetter(text[0])
		}
	case w.text == "<name>" && len(text) > 3 && dictionary.Lookup(text).Rarity == 0:
		// Names come from all languages, so only the plainest beginnings count.
		switch {
		case strings.HasPrefix(text, "eur") || strings.HasPrefix(text, "eucl") || strings.Contains("bcdgjkpqtvwz", text[:1]):
			return "a"
		case strings.Contains("ai", text[:1]):
			return "an"
		}
	case len(text) > 2 && !lexemeOf(text).is("either-article"):
		return dictionary.Lookup(text).Article
	}
	return ""
}

func articleForLetter(letter byte) string {
	if strings.IndexByte("aefhilmnorsx", letter) >= 0 {
		return "an"
	}
	return "a"
}
