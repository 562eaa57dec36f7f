package texlog

import (
	"fmt"
	"strings"

	"galley/internal/diag"
	"galley/internal/lazy"
)

var (
	// fontFamily finds the family in LaTeX's name for a shape, such as TU/Calibri(0)/m/n.
	fontFamily = lazy.Regexp(`^(?:Font \\?)?\w+/([^/=]+)/`)
	// unloadable finds the name by which the engine looked for a font, without its size and features.
	unloadable = lazy.Regexp(`^Font [^=]*="?\[?([^"\]:]*?)(?:["\]:].*| at .*| scaled .*)? not loadable`)
	// usesNoFont matches what TeX says when it goes on to use a font that it could not load.
	usesNoFont = lazy.Regexp(`^\\(?:text|script|scriptscript)font \d+ is undefined|^Math formula deleted: Insufficient|\bnullfont\b`)
)

func familyOf(text string) string {
	if m := fontFamily().FindStringSubmatch(text); m != nil {
		return m[1]
	}
	return ""
}

// position is the same for all the messages of one command.
func (e *entry) position() string { return fmt.Sprint(e.file, e.line, e.source.read) }

// followsFromFont reports whether an error comes of measuring or using a font that was not found.
func (r *report) followsFromFont(e *entry, d diag.Diagnostic) bool {
	return len(r.lostFonts) > 0 && d.Code == diag.TeXError && (r.lostFonts[e.position()] || usesNoFont().MatchString(e.text))
}

// addMissingFont reports a font once, although TeX fails on each of its sizes and shapes.
func (r *report) addMissingFont(e *entry, d diag.Diagnostic, stop place) {
	family := familyOf(e.text)
	// fontspec numbers its families, and has said so when it did not find one's font.
	follows := r.lostFonts[d.Subject] || family != "" && (r.lostFonts[family] || strings.HasSuffix(family, ")") && len(r.lostFonts) > 0)
	r.lostFonts[d.Subject], r.lostFonts[family] = true, true
	// One command names a file for each shape of its font.
	if stop.Source != nil {
		follows, r.lostFonts[e.position()] = follows || r.lostFonts[e.position()], true
	}
	if follows {
		return
	}
	if stop.Source == nil {
		r.addForeign(e, d)
		return
	}
	// Under LuaTeX, fontspec takes the spaces out of a name.
	for c := range stop.Commands("setmainfont", "setsansfont", "setmonofont", "setmathfont", "fontspec", "newfontfamily", "newfontface", "babelfont") {
		args := c.Read("om")
		if strings.HasPrefix(c.Name, "new") || c.Name == "babelfont" {
			args = c.Read("omom")
		}
		if name := stop.Text(args[len(args)-1].Inner); strings.ReplaceAll(name, " ", "") == d.Subject {
			d.Message, d.Subject = strings.Replace(d.Message, d.Subject, name, 1), name
		}
	}
	r.addAt(d, r.locateName(e, d, stop))
}
