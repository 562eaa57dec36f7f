package submit

import (
	"html"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"galley/internal/latex"
	"galley/internal/lazy"
)

var (
	// privateFields are those in which reference managers keep a reader's notes, and the paths of local files.
	privateFields = strings.Fields("annote annotation comment comments review file local-url")
	// linkingFields name other entries, from which an entry takes fields or which are listed with it.
	linkingFields = strings.Fields("crossref xref xdata related entryset")

	// privateInList matches what biber copies of privateFields into a .bbl file, whether or not the style prints it.
	privateInList = lazy.Regexp(`(?m)^ *\\field\{annotation\}\{.*\}\r?\n|^ *\\verb\{file\}\r?\n( *\\verb .*\n)* *\\endverb\r?\n`)
	// citedKeys matches the keys in an .aux or .bcf file, and in biblatex's .bbl.
	citedKeys = lazy.Regexp(`\\(?:citation|entry)\{([^}]*)\}|<bcf:citekey[^>]*?(?: members="([^"]*)"[^>]*)?>([^<]*)<`)
	// borrowedField matches the key in a value such as xdata=key-author.
	borrowedField = lazy.Regexp(`xdata=([^-\s]+)-`)
	stringName    = lazy.Regexp(`[^\s"#%'(),={}]+`)
	bibComment    = lazy.Regexp(`%[^\r\n]*`)
)

// citations is what a paper needs of its databases.
type citations struct {
	// keys and names are those of entries and of @strings, in lower case. The key * stands for all.
	keys, names map[string]bool
	// letters are those of the lists of references.
	letters string
	// byBiber says that % begins a comment, as for BibTeX it does not.
	byBiber bool
}

// citationsIn reads what a build has cited, and follows it through the databases.
func citationsIn(generated map[string][]byte, databases []string) citations {
	c := citations{keys: map[string]bool{}, names: map[string]bool{}}
	for _, name := range slices.Sorted(maps.Keys(generated)) {
		ext, text := path.Ext(name), generated[name]
		if c.byBiber = c.byBiber || ext == ".bcf"; ext == ".bbl" {
			c.letters += lettersOf(string(text))
		}
		if ext == ".aux" || ext == ".bcf" || ext == ".bbl" {
			for _, match := range citedKeys().FindAllStringSubmatch(string(text), -1) {
				c.cite(html.UnescapeString(strings.Join(match[1:], ",")))
			}
		}
	}
	defined, entries := map[string]string{}, make([][]latex.BibEntry, len(databases))
	for i, text := range databases {
		latex.BibStrings(text, defined)
		entries[i] = latex.BibEntries(text)
	}
	for known := -1; known < len(c.keys)+len(c.names); {
		known = len(c.keys) + len(c.names)
		for i, text := range databases {
			for _, entry := range entries[i] {
				if c.needs(entry, text) {
					c.follow(entry, text, defined)
				}
			}
			for _, d := range latex.BibDefinitions(text) {
				if c.needsDefinition(d, text) {
					c.mention(text[d.From:d.To])
				}
			}
		}
	}
	return c
}

func keysIn(list string) []string {
	keys := strings.Split(strings.ToLower(list), ",")
	for i, key := range keys {
		keys[i] = strings.TrimSpace(key)
	}
	return keys
}

func (c citations) cite(list string) {
	for _, key := range keysIn(list) {
		c.keys[key] = true
	}
}

// mention takes each word for the name of a @string.
func (c citations) mention(text string) {
	for _, name := range stringName().FindAllString(strings.ToLower(text), -1) {
		c.names[name] = true
	}
}

func (c citations) follow(entry latex.BibEntry, text string, defined map[string]string) {
	for _, field := range entry.Fields(text) {
		c.mention(text[field.Value.From:field.Value.To])
		if slices.Contains(linkingFields, field.Name) {
			c.cite(field.Text(text, defined))
		}
		for _, match := range borrowedField().FindAllStringSubmatch(field.Text(text, defined), -1) {
			c.cite(match[1])
		}
	}
}

func (c citations) needs(entry latex.BibEntry, text string) bool {
	if entry.Key == "" || entry.Commented && c.byBiber {
		return false
	}
	return c.keys["*"] || c.keys[strings.ToLower(entry.Key)] || slices.ContainsFunc(entry.Fields(text), func(f latex.BibField) bool {
		return f.Name == "ids" && slices.ContainsFunc(keysIn(f.Text(text, nil)), func(alias string) bool { return alias != "" && c.keys[alias] })
	})
}

// needsDefinition holds for every @preamble, which has no field.
func (c citations) needsDefinition(d latex.BibEntry, text string) bool {
	if d.Commented && c.byBiber {
		return false
	}
	fields := d.Fields(text)
	return len(fields) == 0 || slices.ContainsFunc(fields, func(f latex.BibField) bool { return c.names[f.Name] })
}

// prune keeps the strings, preambles and entries of a database that are needed, in their order, and
// nothing between them. It empties each private field that the lists of references do not print.
func (c citations) prune(text string) string {
	kept := map[int]string{}
	for _, d := range latex.BibDefinitions(text) {
		if c.needsDefinition(d, text) {
			kept[d.From] = text[d.From:d.To] + "\n"
		}
	}
	between := func(from, to int) string {
		if c.byBiber {
			return bibComment().ReplaceAllString(text[from:to], "")
		}
		return text[from:to]
	}
	for _, entry := range latex.BibEntries(text) {
		if !c.needs(entry, text) {
			continue
		}
		at := entry.From + strings.Index(text[entry.From:], entry.Key) + len(entry.Key)
		out := text[entry.From:at]
		for _, field := range entry.Fields(text) {
			value := text[field.Value.From:field.Value.To]
			if slices.Contains(privateFields, field.Name) && field.WellFormed(text) && !strings.Contains(c.letters, lettersOf(field.Text(text, nil))) {
				value = "{}"
			}
			out, at = out+between(at, field.Value.From)+value, field.Value.To
		}
		kept[entry.From] = out + between(at, entry.To) + "\n\n"
	}
	var out strings.Builder
	for _, from := range slices.Sorted(maps.Keys(kept)) {
		out.WriteString(kept[from])
	}
	return out.String()
}

// citations follows the paper's through the databases that the build has read or written, and more.
func (k *packing) citations(more ...string) citations {
	generated := map[string][]byte{}
	for _, name := range slices.Sorted(maps.Keys(k.Aux)) {
		if path.Ext(name) == ".bib" {
			more = append(more, string(k.Aux[name]))
		} else if path.Ext(name) != ".bbl" {
			generated[name] = k.Aux[name]
		}
	}
	for name, m := range k.members {
		if path.Ext(name) == ".bbl" { // which has lost the private fields, unless they are printed
			generated[name] = m.data
		}
	}
	for _, input := range k.Inputs {
		if filepath.Ext(input) == ".bib" {
			data, _ := k.Project.ReadFile(input) // an installed one leads to none of the project's entries
			more = append(more, string(data))
		}
	}
	return citationsIn(generated, more)
}

// databases gives the .bib and .bst files, for a publisher who runs BibTeX.
func (k *packing) databases() (map[string]member, error) {
	found, needed := map[string]member{}, k.citations()
	for _, input := range k.Inputs {
		ext := filepath.Ext(input)
		if _, readable := k.Project.Readable(input); !readable || ext != ".bib" && ext != ".bst" {
			continue
		}
		data, err := k.Project.ReadFile(input)
		if err != nil {
			return nil, err
		}
		if ext == ".bib" {
			data = []byte(needed.prune(string(data)))
		}
		found[append(searchNames(input, k.Document.BibInputs), k.ownNames(input)...)[0]] = member{data: data, from: input}
	}
	return found, nil
}
