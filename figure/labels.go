package figure

import (
	"bytes"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"galley/compile"
	"galley/compile/advice"
)

// labels chooses the lines of aux files that a figure is set with. The paper's
// whole aux file would be slow to read, and would spoil the checkpoint at every
// build, so only the keys that the figure asks for are taken from it.
type labels struct {
	// built gives the aux files of the paper's last build, joined.
	built func() string
	// bibliography is biblatex's, which it reads before the body.
	bibliography []byte
	// borrowed is from the paper, and own from the figure's last run.
	borrowed, own string
	// early is own, if a package may need that at \begin{document}. That is
	// before the last checkpoint, so labels and TikZ's positions come later.
	early string
}

func newLabels(h *paper, compiler *compile.Compiler, code string) *labels {
	l := &labels{built: func() string { return "" }}
	if h.standIn {
		return l
	}
	files := compiler.LastAux(h.Document)
	read := func(name string) []byte {
		if files != nil {
			return files[name]
		}
		// Another tool may have built the paper in place.
		data, _ := h.project.ReadFile(filepath.Join(h.dir(), name))
		return data
	}
	if bbl := read(h.job() + ".bbl"); bytes.HasPrefix(bbl, []byte("% $ biblatex")) {
		l.bibliography = bbl
	}
	l.built = sync.OnceValue(func() string {
		main := string(read(h.job() + ".aux"))
		parts := map[string]string{}
		for line := range strings.Lines(main) {
			if name := firstArgument(line, `\@input`); name != "" {
				parts[name] = string(read(name))
			}
		}
		var all strings.Builder
		for _, name := range slices.Sorted(maps.Keys(parts)) {
			all.WriteString(parts[name] + "\n")
		}
		return all.String() + main + "\n"
	})
	if strings.Contains(code, "ref") || strings.Contains(code, "cite") {
		l.borrow(func(key string) bool { return strings.Contains(code, key) })
	}
	return l
}

// text gives the lines to read just before the figure.
func (l *labels) text() string { return l.borrowed + strings.TrimPrefix(l.own, l.early) }

// firstArgument gives the key of a line such as \command{key}..., or "".
func firstArgument(line, command string) string {
	rest, ok := strings.CutPrefix(line, command+"{")
	key, _, closed := strings.Cut(rest, "}")
	if !ok || !closed {
		return ""
	}
	return key
}

// definedKey gives the key that a line defines, as \ref or \cite would name it.
func definedKey(line string) string {
	key := firstArgument(line, `\newlabel`) + firstArgument(line, `\bibcite`)
	// A build that was killed may have left half a line.
	if strings.Count(line, "{")-strings.Count(line, `\{`) != strings.Count(line, "}")-strings.Count(line, `\}`) {
		return ""
	}
	return plainKey(key)
}

// plainKey drops what subcaption and cleveref add to a label.
func plainKey(key string) string {
	return strings.TrimSuffix(strings.TrimPrefix(key, "sub@"), "@cref")
}

// borrow takes the paper's wanted keys, and reports whether any was new.
func (l *labels) borrow(wanted func(key string) bool) bool {
	before := len(l.borrowed)
	var found strings.Builder
	for line := range strings.Lines(l.built()) {
		key := definedKey(line)
		if (key != "" && wanted(key) || strings.HasPrefix(line, `\providecommand\NAT@force@numbers`)) && !strings.Contains(l.borrowed, line) {
			found.WriteString(line)
		}
	}
	l.borrowed += found.String()
	return len(l.borrowed) > before
}

// learn takes in what a run wrote and lacked, and reports whether another run
// would set the figure differently.
func (l *labels) learn(run *compile.FragmentResult) bool {
	lacked := map[string]bool{}
	for _, d := range run.Diagnostics {
		if d.Code == advice.UndefinedReference || d.Code == advice.UndefinedCitation {
			lacked[plainKey(d.Subject)] = true
		}
	}
	again := len(lacked) > 0 && l.borrow(func(key string) bool { return lacked[key] })

	written := string(run.Aux[figureAux])
	if written == l.own {
		return again
	}
	early := ""
	for line := range strings.Lines(written) {
		switch key := definedKey(line); {
		case key != "":
			again = again || lacked[key]
		case strings.HasPrefix(line, `\pgfsyspdfmark`):
			again = true
		case feedsBack(line):
			again, early = true, written
		}
	}
	if again {
		l.own, l.early = written, early
	}
	return again
}

// feedsBack reports whether a line of an aux file may change the figure that
// wrote it. A line of an unknown kind may.
func feedsBack(line string) bool {
	line = strings.TrimSpace(line)
	return line != "" && !slices.ContainsFunc([]string{
		`\relax`, `\@writefile`, `\citation`, `\abx@aux@`, `\providecommand`, `\babel@aux`, `\@nameuse{bbl@`, `\@setckpt`,
		`\headcommand`, `\acronymused`, `\AC@undonewlabel`,
	}, func(start string) bool { return strings.HasPrefix(line, start) })
}
