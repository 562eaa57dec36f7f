package texlog

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"galley/compile/hints"
	"galley/internal/align"
	"galley/internal/diag"
	"galley/internal/latex"
)

// cascade is a stretch of source in which errors follow from an earlier one.
type cascade struct {
	source *hints.Source
	latex.Span
	// total says that even undefined names and bare signs there follow from it,
	// as they do in an environment that is not defined.
	total bool
}

// namesSomething reports whether an error is about a name or a character. Such
// an error stands on its own; the others may follow from any earlier fault.
func namesSomething(code string) bool {
	return !slices.Contains([]string{
		diag.TeXError, diag.MathOutsideMath, diag.MisplacedTab, diag.RunawayArgument, diag.ExtraBrace,
		diag.MismatchedEnvironment, diag.CapacityExceeded, diag.MissingSemicolon, diag.UnknownNode,
	}, code)
}

func (r *report) addError(e *entry, d diag.Diagnostic) {
	if strings.HasPrefix(e.text, "Emergency stop") {
		r.addStop(e, d)
		return
	}
	if r.followsFromPackage(e, d) {
		return
	}
	r.clashed = r.clashed || d.Code == diag.OptionClash
	if e.origin != "" && (d.Code == diag.NeedsShellEscape || d.Code == diag.WrongEngine) {
		r.disabled[e.origin] = true
	}
	stop := r.stoppedAt(e)
	if d.Code == diag.MissingFont {
		r.addMissingFont(e, d, stop)
		return
	}
	if r.followsFromFont(e, d) {
		if stop.Source != nil {
			r.startCascade(stop, stop)
		}
		return
	}
	if r.addSuspect(e, d, stop) {
		return
	}
	switch {
	case d.Code == diag.RunawayArgument && strings.HasPrefix(e.text, "File ended"):
		r.addRunaway(e, d)
		return
	case r.generated(e.file):
		r.addGenerated(e, d)
		return
	}
	r.said[e.text] = true
	s := stop.Source
	if s == nil {
		r.addForeign(e, d)
		return
	}
	// A character that no source has comes from a citation, as biber wrote it.
	rewritten := d.Code == diag.UnicodeCharacter && r.anywhere(d.Subject).Source == nil
	switch printing := rewritten || strings.Contains(s.Text(construct(stop)), `\printbibliography`) || strings.HasSuffix(strings.TrimSpace(s.Src[:max(s.LineSpan(e.line).From-1, 0)]), `\printbibliography`); {
	case printing && r.addPrinted(e, d):
		r.startCascade(stop, stop)
	case namesSomething(d.Code):
		r.addNamed(e, d, stop)
	default:
		r.addUnnamed(e, d, stop)
	}
}

// followsFromPackage reports whether an error comes of a package that cannot work in this
// build, or that was refused its options.
func (r *report) followsFromPackage(e *entry, d diag.Diagnostic) bool {
	// A file that no source names is one that the package was to make.
	unmade := len(r.disabled) > 0 && d.Code == diag.MissingFile && r.anywhere(strings.TrimSuffix(d.Subject, filepath.Ext(d.Subject))).Source == nil
	return unmade || r.disabled[e.origin] || r.clashed && r.doc.CanLoad(d)
}

// addStop words TeX's "Emergency stop", which follows most fatal errors.
func (r *report) addStop(e *entry, d diag.Diagnostic) {
	if r.errors > 0 && (r.derailed || !strings.Contains(e.help, `no legal \end`)) {
		return
	}
	p := place{Source: r.doc.Source(r.Root)}
	switch {
	case p.Source == nil:
	case e.line > 0 && r.own(e.file):
		d.File, d.Line, p = r.rel(e.file), e.line, place{}
		d.Message = "TeX stopped here, waiting for an answer from the terminal"
	case r.errors > 0 && len(p.Find(`\end{document}`, p.All())) > 0:
		return // an earlier error has swallowed it
	default:
		d.Code, d.Message = diag.UnclosedEnvironment, `The document ends without \end{document}`
		d.Subject, p.at = "document", max(len(strings.TrimRight(p.Src, " \t\r\n"))-1, 0)
	}
	r.addAt(d, p)
}

// addForeign places an error that arose in a package's file, or in none.
func (r *report) addForeign(e *entry, d diag.Diagnostic) {
	if r.errors > 0 && !namesSomething(d.Code) && e.line > 0 {
		return
	}
	p := place{}
	if r.own(e.file) {
		d.File, d.Line = r.rel(e.file), e.line
	} else if p = r.caller(e); e.file != "" && d.Code != diag.UnknownOption && d.Code != diag.WrongEngine {
		d.Message += " (in " + filepath.Base(e.file) + ")"
	}
	// The writer may have given the name, as an option or an argument.
	if name := between(e.text, "(file ", ")"); name != "" {
		d.Subject = strings.TrimPrefix(name, "./")
	}
	// \RequirePackage looks ahead for a date, so at the end of a file it fails once that is closed.
	if named := cmp.Or(r.request(e.file, d), r.request(e.closed, d)); named.Source != nil {
		p = named
	} else if named = r.findSubject(d); named.Source != nil && (p.Source == nil || d.Code != diag.UndefinedCommand && d.Code != diag.MissingPackage) {
		p = named
	}
	r.addAt(d, p)
}

// request finds the command that asks for a missing file, in a source that the log names.
func (r *report) request(file string, d diag.Diagnostic) place {
	s := r.source(file)
	if s == nil || d.Code != diag.MissingFile && d.Code != diag.MissingPackage {
		return place{}
	}
	var spans []latex.Span
	stem := strings.TrimSuffix(d.Subject, filepath.Ext(d.Subject))
	for _, p := range s.Packages() {
		if p.Name+".sty" == d.Subject {
			spans = append(spans, p.Span)
		}
	}
	for _, input := range s.Inputs() {
		if input.Path == d.Subject || input.Path+".tex" == d.Subject {
			spans = append(spans, input.Span)
		}
	}
	for _, span := range spans {
		if found := s.Find(stem, span); len(found) > 0 {
			return place{s, found[len(found)-1], true}
		}
	}
	return place{}
}

// spellings lists the ways in which a source may have written an error's subject.
func spellings(d diag.Diagnostic) []string {
	subject := d.Subject
	switch d.Code {
	case diag.UndefinedEnvironment:
		return []string{`\begin{` + subject + `}`, subject}
	case diag.MissingFile, diag.MissingPackage, diag.TeXError:
		stem := strings.TrimSuffix(subject, filepath.Ext(subject))
		return []string{subject, stem, filepath.Base(stem), strings.TrimPrefix(stem, "beamertheme")}
	case diag.UnknownKey:
		return []string{subject[strings.LastIndexByte(subject, '/')+1:]}
	case diag.MissingLibrary:
		return []string{subject, "($", "decorate", "on " + subject + " layer"}
	}
	return []string{subject}
}

// findSubject looks for an error's subject in all of the document, first where
// it is a whole argument.
func (r *report) findSubject(d diag.Diagnostic) place {
	if d.Subject == "" {
		return place{}
	}
	for _, text := range spellings(d) {
		if p := r.anywhere("{" + text + "}"); p.Source != nil && text != "" && d.Code != diag.UndefinedCommand {
			p.at++
			return p
		}
		if p := r.anywhere(text); p.Source != nil {
			return p
		}
	}
	return place{}
}

func (r *report) inCascade(p place, total bool) bool {
	return slices.ContainsFunc(r.cascades, func(w cascade) bool {
		return w.source == p.Source && w.From <= p.at && p.at <= w.To && (w.total || !total)
	})
}

// startCascade marks the rest of the paragraph, and of the environments that TeX
// was in the midst of, as the place of errors that follow from one.
func (r *report) startCascade(from, stop place) {
	w := cascade{source: stop.Source, Span: stop.Paragraph(stop.at)}
	w.From = stop.at
	if from.Source == stop.Source {
		w.From = min(w.From, from.at)
	}
	for env := range stop.Around(stop.at) {
		if slices.Contains([]string{"picture", "tikzpicture", "tabular", "tabularx", "align", "align*", "equation", "equation*", "axis"}, env.Name) {
			w.To = max(w.To, env.To)
		}
	}
	r.cascades = append(r.cascades, w)
}

// addNamed places an error at the name that it is about.
func (r *report) addNamed(e *entry, d diag.Diagnostic, stop place) {
	p := r.locateName(e, d, stop)
	if r.inCascade(p, true) || r.followsFromName(d, p) {
		return
	}
	// A name that runs on to the next line has lost its brace, and the commands
	// of an environment that was never begun are undefined.
	for _, x := range stop.Imbalances() {
		runsOn := x.Code == diag.UnclosedBrace && x.At < stop.at && stop.Line(x.At) == stop.Line(p.at) && strings.ContainsAny(d.Subject, " ")
		unbegun := x.Code == diag.UnopenedEnvironment && x.Reach.From <= stop.at && stop.at <= x.At && !x.Mild && d.Code == diag.UndefinedCommand &&
			p.argument() != x.Subject
		if runsOn || unbegun {
			r.addImbalance(stop.Source, x)
			return
		}
	}
	if d.Code == diag.OptionClash {
		p = r.lastLoad(d.Subject, stop)
	}
	r.addAt(d, p)
	r.startCascade(p, stop)
	name := d.Subject
	if d.Code == diag.UndefinedCommand && strings.HasPrefix(p.Src[p.at:], `\`) {
		// A misspelt \begin or \end leaves its environment unpaired.
		name = p.argument()
		if p.at < p.Preamble().To && len(d.Subject) >= len(`\newcomand`) {
			r.neverDefined[name] = true
		}
		r.passOverDefinition(d.Subject, p)
	}
	for _, x := range stop.Imbalances() {
		if x.Subject == name && name != "" && x.Code != diag.UnclosedBrace || x.Code == diag.MismatchedEnvironment && stop.Line(x.Reach.From) == stop.Line(p.at) {
			r.derailed = true
			r.cascades = append(r.cascades, cascade{source: stop.Source, Span: x.Reach})
			r.cascades = append(r.cascades, cascade{source: stop.Source, Span: latex.Span{From: p.at + 1, To: x.At}, total: true})
		}
	}
	for env := range stop.Around(p.at) {
		if d.Code == diag.UndefinedEnvironment && env.Name == d.Subject && env.Closed && p.Source == stop.Source {
			r.cascades = append(r.cascades, cascade{source: stop.Source, Span: latex.Span{From: env.Body.From, To: env.To}, total: true})
		}
	}
}

// passOverDefinition knows that after a misspelt \newcommand TeX runs the name and the body.
// What it says of them is no fault of theirs.
func (r *report) passOverDefinition(command string, p place) {
	const slips = 2
	isMeant := func(definer string) bool { return align.EditDistance(command, definer, slips) <= slips }
	i := p.TokenAt(p.at)
	if !slices.ContainsFunc([]string{`\newcommand`, `\renewcommand`, `\providecommand`}, isMeant) || i+1 >= len(p.Tokens) {
		return
	}
	name := p.CommandAt(i).Arg(0)
	if p.Tokens[i+1].Kind == latex.Control {
		i++
		name = p.Text(p.Tokens[i].Span)
	}
	r.neverDefined[name] = true
	r.cascades = append(r.cascades, cascade{source: p.Source, Span: latex.Span{From: p.at + 1, To: p.CommandAt(i).End()}, total: true})
}

// argument gives the first argument of the command at a place, or "".
func (p place) argument() string {
	if i := p.TokenAt(p.at); i < len(p.Tokens) && p.Tokens[i].Kind == latex.Control {
		return p.CommandAt(i).Arg(0)
	}
	return ""
}

// followsFromName reports whether a name is undefined only because of an
// earlier error: its definition failed, its environment was left too soon, or
// a package is tripping over its own parts.
func (r *report) followsFromName(d diag.Diagnostic, p place) bool {
	switch {
	case r.errors == 0:
		return false
	case d.Code == diag.UndefinedColor, d.Code == diag.UnknownKey:
		return r.anywhere(`\definecolor{`+strings.TrimPrefix(d.Subject, "/tikz/")+"}").Source != nil
	case d.Code != diag.UndefinedCommand:
		return d.Code == diag.UndefinedEnvironment && strings.Contains(d.Subject, `\`)
	case p.Source == nil || !strings.HasPrefix(p.Src[p.at:], d.Subject) || r.doc.LoadedPackageDefines(d.Subject):
		return true
	}
	// An open argument swallows the definitions that follow it.
	return r.neverDefined[d.Subject] || r.derailed && (r.anywhere(`\newcommand`+d.Subject).Source != nil || r.anywhere(`\newcommand{`+d.Subject+"}").Source != nil)
}

// lastLoad finds the \usepackage that TeX has just read. It looks ahead for a
// date, so it blames the line after.
func (r *report) lastLoad(name string, stop place) place {
	for _, p := range slices.Backward(stop.Packages()) {
		if p.From < stop.at && p.Name == name {
			return place{stop.Source, p.From, true}
		}
	}
	return stop
}

// addUnnamed places an error that says only how TeX was confused.
func (r *report) addUnnamed(e *entry, d diag.Diagnostic, stop place) {
	sign := r.misplacedSign(e, d, stop)
	for _, x := range stop.Imbalances() {
		covers := x.Reach.From <= stop.at && stop.at <= x.Reach.To && (x.Due == 0 || stop.at <= x.Due || r.derailed || d.Code == diag.RunawayArgument)
		// A sign that is bare is so whatever else is wrong, unless that changes the mode.
		if covers && (sign.Source == nil || !x.Mild && (x.Code != diag.UnclosedBrace && x.Code != diag.ExtraBrace || x.At < sign.at && r.errors > 0)) {
			if !r.inCascade(stop, false) {
				r.addImbalance(stop.Source, x)
			}
			return
		}
	}
	if sign.Source != nil {
		if !r.inCascade(sign, true) && (sign.Src[sign.at] != '_' && sign.Src[sign.at] != '^' || !r.afterUndefined(sign)) {
			r.addAt(describeSign(d, sign), sign)
			r.startCascade(sign, stop)
		}
		return
	}
	if r.derailed || r.inCascade(stop, false) {
		return
	}
	if d.Code == diag.MismatchedEnvironment && r.addElsewhere(func(x hints.Imbalance) bool {
		return x.Code == diag.UnclosedEnvironment && strings.Contains(e.text, `\begin{`+x.Subject+`}`)
	}) {
		return
	}
	p := r.locateConfusion(e, d, stop)
	r.addAt(d, p)
	r.startCascade(p, stop)
	if d.Code == diag.MismatchedEnvironment || d.Code == diag.RunawayArgument {
		r.derailed = true
	}
}

// afterUndefined reports whether a place is in the argument of a command that
// was reported as undefined, and that would have known what to do with it.
func (r *report) afterUndefined(p place) bool {
	file, line := r.Project.Rel(p.Path), p.Line(p.at)
	return slices.ContainsFunc(r.list, func(d diag.Diagnostic) bool {
		if d.Code != diag.UndefinedCommand || d.File != file || d.Line != line {
			return false
		}
		at := p.Offset(d.Line, d.Column)
		return at < p.at && p.Tokens[p.TokenAt(at)].Kind == latex.Control && p.at < p.CommandAt(p.TokenAt(at)).End()
	})
}

func describeSign(d diag.Diagnostic, sign place) diag.Diagnostic {
	d.Subject = sign.Text(sign.Tokens[sign.TokenAt(sign.at)].Span)
	switch d.Subject {
	case "&":
		d.Code, d.Message = diag.BareSpecial, "A bare & stands outside a table"
	case "#":
		d.Code, d.Message = diag.BareSpecial, "A bare # stands outside a definition"
	case "_", "^":
		d.Code, d.Message = diag.BareSpecial, "A bare "+d.Subject+" stands outside a formula"
	default:
		d.Code, d.Message = diag.MathOutsideMath, d.Subject+" stands outside a formula"
	}
	return d
}

func (r *report) addImbalance(s *hints.Source, x hints.Imbalance) {
	r.addAt(diag.Diagnostic{Severity: diag.SeverityError, Code: x.Code, Message: x.Message, Subject: x.Subject}, place{s, x.At, true})
	if x.Reach.To == len(s.Src) || x.Code == diag.ExtraBrace {
		r.derailed = true
	}
	if !x.Mild && (x.Code == diag.UnopenedEnvironment || x.Code == diag.MismatchedEnvironment) {
		r.cascades = append(r.cascades, cascade{source: s, Span: latex.Span{From: x.Reach.From, To: x.At}, total: true})
	}
}

// addElsewhere reports the last imbalance of a kind in the files read so far.
func (r *report) addElsewhere(wanted func(hints.Imbalance) bool) bool {
	for _, s := range slices.Backward(r.doc.Sources()) {
		if isPackage(s.Path) || s.Path != r.Root && !slices.Contains(r.Sources, s.Path) {
			continue
		}
		if i := slices.IndexFunc(s.Imbalances(), wanted); i >= 0 {
			r.addImbalance(s, s.Imbalances()[i])
			return true
		}
	}
	return false
}
