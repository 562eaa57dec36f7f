package figure

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"galley/internal/latex"
)

// numbering gives the TeX by which a figure's captions and equations get the numbers
// of the paper's last build. One with no label counts on from the nearest in its section that has one.
func (d *driver) numbering() (text string) {
	at, own := d.paper.place, numberedIn(d.code.body, latex.Span{To: len(d.code.body.Src)})
	if d.request.Line == 0 || at.file == nil || len(own) == 0 {
		return ""
	}
	section := latex.Span{To: at.offset}
	for _, heading := range at.file.Sections() {
		if heading.From < at.offset && slices.Contains([]string{"part", "chapter", "section"}, heading.Command) {
			section.From = heading.From
		}
	}
	before := numberedIn(at.file.File, section)
	for _, counter := range slices.Sorted(maps.Keys(own)) {
		numbers := countOn(d.labels.numbers(slices.Concat(before[counter], own[counter])))[len(before[counter]):]
		if !slices.Contains(numbers, "") {
			// A subfigure before its caption asks for the number while the counter is still 0.
			text += `\galleynumbers{` + counter + `}{` + numbers[0] + `\or ` + strings.Join(numbers, `\or `) + `}`
		}
	}
	return text
}

// numberedIn gives, by counter, the label of each thing that takes a number in a span, or "" for none.
func numberedIn(file *latex.File, within latex.Span) map[string][]string {
	found, end := map[string][]string{}, within.From
	for _, env := range file.Environments() {
		if env.From < end || env.To > within.To {
			continue
		}
		var keys []string
		counter := "equation"
		switch kind := strings.TrimPrefix(strings.TrimSuffix(env.Name, "*"), "wrap"); {
		case isFloat(kind):
			counter, keys = kind, captionKeys(file, env.Body)
		case env.Name == "subequations":
			keys, end = []string{""}, env.To
		case slices.Contains([]string{"equation", "multline", "align", "alignat", "flalign", "gather", "eqnarray"}, env.Name):
			keys = rowKeys(file, env)
		}
		if len(keys) > 0 {
			found[counter] = append(found[counter], keys...)
		}
	}
	return found
}

// captionKeys gives the label of each caption in a span and its minipages, or "" for one that has none.
func captionKeys(file *latex.File, within latex.Span) (keys []string) {
	for c := range outermost(file, within) {
		switch env := startingAt(file.Environments(), c.From); {
		case env.Name == "minipage" || env.Name == "center":
			keys = append(keys, captionKeys(file, env.Body)...)
		case c.Name == "caption":
			keys = append(keys, "")
			for inner := range outermost(file, c.Read("om")[1].Inner) {
				if inner.Name == "label" {
					keys[len(keys)-1] = inner.Arg(0)
				}
			}
		case c.Name == "label" && len(keys) > 0:
			keys[len(keys)-1] = c.Arg(0)
		}
	}
	return keys
}

// rowKeys gives the label of each numbered row of a display.
func rowKeys(file *latex.File, env latex.Environment) (keys []string) {
	key, numbered := "", true
	endRow := func() {
		if numbered {
			keys = append(keys, key)
		}
		key, numbered = "", true
	}
	for c := range outermost(file, env.Body) {
		switch {
		case c.Name == "label":
			key = c.Arg(0)
		case c.Name == "nonumber" || c.Name == "notag" || c.Name == "tag":
			numbered = false
		case c.Name == `\` && env.Name != "multline" && env.Name != "equation":
			endRow()
		}
	}
	endRow()
	return keys
}

// countOn fills the gaps in a run of numbers such as 3.9, from the one before or else the one after.
func countOn(numbers []string) []string {
	step := func(number string, by int) string {
		prefix := strings.TrimRight(number, "0123456789")
		if n, err := strconv.Atoi(number[len(prefix):]); err == nil && n+by > 0 {
			return prefix + strconv.Itoa(n+by)
		}
		return ""
	}
	for i := 1; i < len(numbers); i++ {
		if numbers[i] == "" {
			numbers[i] = step(numbers[i-1], 1)
		}
	}
	for i := len(numbers) - 2; i >= 0; i-- {
		if numbers[i] == "" {
			numbers[i] = step(numbers[i+1], -1)
		}
	}
	return numbers
}
