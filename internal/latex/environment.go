package latex

import (
	"iter"
	"sort"
	"strings"
)

// Environment is a \begin with its \end. Its span includes both; Body is what
// lies between them, the environment's own arguments included.
type Environment struct {
	Span
	Name string
	Body Span
	// Closed is unset when the \end is missing. The environment then runs to
	// the end of the one around it, or of the source.
	Closed bool
	// Begin is the \begin command, whose first argument is the name.
	Begin Command

	// outer is the index of the environment around it, or -1.
	outer int
}

// Environments returns the environments in the order in which they begin,
// leaving out those in definitions. The caller must not change the slice.
func (f *File) Environments() []Environment { return f.environments() }

// Around walks the environments that hold an offset, from the innermost out.
func (f *File) Around(offset int) iter.Seq[Environment] {
	return func(yield func(Environment) bool) {
		all := f.Environments()
		for i := sort.Search(len(all), func(i int) bool { return all[i].From > offset }) - 1; i >= 0; i = all[i].outer {
			if all[i].Contains(offset) && !yield(all[i]) {
				return
			}
		}
	}
}

func (f *File) findEnvironments() []Environment {
	var all []Environment
	var open []int
	openCount, lastEnd := map[string]int{}, strings.LastIndex(f.Src, `\end{document}`)
	for c := range f.Commands("begin", "end") {
		name, after := c.environmentName()
		if name == "" || c.InDefinition() {
			continue
		}
		if c.Name == "begin" {
			outer := -1
			if len(open) > 0 {
				outer = open[len(open)-1]
			}
			open = append(open, len(all))
			openCount[name]++
			all = append(all, Environment{Span: Span{c.From, len(f.Src)}, Name: name, Body: Span{after.offset(), len(f.Src)}, Begin: c, outer: outer})
			continue
		}
		if name == "document" && f.endsBranch(after.token) && c.From < lastEnd {
			continue // as in \ifshort\end{document}\fi, TeX may read on
		}
		for closed := openCount[name] == 0; !closed; {
			env := &all[open[len(open)-1]]
			open = open[:len(open)-1]
			openCount[env.Name]--
			env.Body.To = max(c.From, env.Body.From)
			env.To = env.Body.To
			if closed = env.Name == name; closed {
				env.To, env.Closed = max(after.offset(), env.To), true
			}
		}
	}
	return all
}

// environmentName reads the argument of a \begin or an \end, and returns the
// place after it. The name is "" if there is none.
func (c Command) environmentName() (string, cursor) {
	r := c.cursor()
	arg := r.group(Open)
	if arg.To-arg.From > maxShortArgument {
		return "", r
	}
	return c.file.Bare(arg.Inner), r
}

// Document returns the document environment, if the source begins one.
func (f *File) Document() (Environment, bool) {
	for _, env := range f.Environments() {
		if env.Name == "document" {
			return env, true
		}
	}
	return Environment{}, false
}

// Preamble returns what precedes \begin{document}: without one, the whole source.
func (f *File) Preamble() Span {
	if document, ok := f.Document(); ok {
		return Span{0, document.From}
	}
	return Span{0, len(f.Src)}
}

// Body returns what lies in the document environment: without one, the whole source.
func (f *File) Body() Span {
	if document, ok := f.Document(); ok {
		return document.Body
	}
	return Span{0, len(f.Src)}
}
