package marp

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// value is a directive's value. Marp reads every scalar as text.
type value struct {
	text string
	list []string
	line int
	// null is set for a key with nothing after it.
	null bool
}

type directives map[string]value

// globalNames hold for the whole deck, wherever they stand.
var globalNames = [...]string{
	"theme", "style", "headingDivider", "lang", "size", "math", "marp", "html",
	"title", "description", "author", "keywords", "url", "image",
}

// localNames hold from their slide on, or with a leading underscore for that slide alone.
var localNames = [...]string{
	"paginate", "header", "footer", "class", "color", "transition",
	"backgroundColor", "backgroundImage", "backgroundPosition", "backgroundRepeat", "backgroundSize",
}

func isDirective(key string) bool {
	return slices.Contains(globalNames[:], key) || slices.Contains(localNames[:], strings.TrimPrefix(key, "_"))
}

// parseDirectives reads the directives in a piece of YAML that starts on the
// given line. Text that names none, such as a note, gives none and no error.
func parseDirectives(text string, line int) (directives, error) {
	quoted, named := quoteValues(text)
	if !named {
		return nil, nil
	}
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(quoted), &document); err != nil {
		return nil, err
	}
	if len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return nil, nil
	}
	found := directives{}
	for pair := range slices.Chunk(document.Content[0].Content, 2) {
		key, node := pair[0], pair[1]
		if !isDirective(key.Value) {
			continue
		}
		v := value{text: node.Value, line: line + key.Line - 1, null: node.Kind != yaml.ScalarNode || node.Tag == "!!null" && node.Value == ""}
		for _, item := range node.Content {
			v.list = append(v.list, item.Value)
		}
		found[key.Value] = v
	}
	return found, nil
}

// quoteValues puts quotes round directives' plain values, so that "color: #fff"
// is no comment and "header: A: b" no error. It reports whether it saw a directive.
func quoteValues(text string) (quoted string, named bool) {
	var out strings.Builder
	for line := range strings.Lines(text) {
		key, rest, ok := strings.Cut(line, ":")
		known := ok && isDirective(strings.Trim(key, ` "'{`))
		named = named || known
		if plain := strings.TrimSpace(rest); known && key[0] != ' ' && key[0] != '{' && plain != "" && !strings.ContainsAny(plain[:1], `["'{|>~&*`) {
			space := rest[:len(rest)-len(strings.TrimLeft(rest, " \t"))]
			line = key + ":" + space + "'" + strings.ReplaceAll(plain, "'", "''") + "'\n"
		}
		out.WriteString(line)
	}
	return out.String(), named
}

func (d directives) takeGlobals(from directives) {
	for _, name := range globalNames {
		if v, ok := from[name]; ok {
			d[name] = v
		}
	}
}

// takeLocals copies the local directives that have the given prefix.
func (d directives) takeLocals(from directives, prefix string) {
	for _, name := range localNames {
		v, ok := from[prefix+name]
		if !ok || v.null && (name == "header" || name == "footer") {
			continue
		}
		switch {
		case name == "class" && v.list != nil:
			v.text = strings.Join(v.list, " ")
		case name == "paginate":
			if v.text = strings.ToLower(v.text); v.text != "true" && v.text != "hold" && v.text != "skip" {
				v.text = ""
			}
		}
		d[name] = v
	}
}

// dividesAt reports whether a heading of the given level starts a slide.
func (d directives) dividesAt(level int) bool {
	divider := d["headingDivider"]
	if divider.list != nil {
		return slices.Contains(divider.list, strconv.Itoa(level))
	}
	deepest, err := strconv.Atoi(divider.text)
	return err == nil && level <= deepest && deepest <= 6
}

// applyDirectives gives each slide the local directives that hold for it, and its page number.
func (r *rendering) applyDirectives(slides []*slide, opening directives) {
	lasting := directives{}
	number := 0
	for i, s := range slides {
		if i == 0 {
			s.directives = append([]directives{opening}, s.directives...)
		}
		for _, found := range s.directives {
			lasting.takeLocals(found, "")
		}
		s.locals = directives{}
		s.locals.takeLocals(lasting, "")
		for _, found := range s.directives {
			s.locals.takeLocals(found, "_")
		}
		paginate := s.locals["paginate"].text
		if paginate != "hold" && paginate != "skip" {
			number++
		}
		if paginate == "true" || paginate == "hold" {
			number = max(number, 1)
			s.number = number
		}
	}
	for _, s := range slides {
		s.total = number
	}
}
