package figure

import (
	"cmp"
	_ "embed"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"galley/compile"
	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/latex"
)

var (
	//go:embed tex/start.tex
	startTeX []byte
	//go:embed tex/ready.tex
	readyTeX []byte
	//go:embed tex/beamer.tex
	beamerTeX []byte
	//go:embed tex/lines.tex
	linesTeX []byte
)

// The files that are laid over the project, in the order in which TeX reads
// them. Those before requestFile are the same for every figure of a paper.
const (
	startFile    = "galley-start.tex"
	earlyFile    = "galley-early.tex"    // what a pasted file has before its class
	headFile     = "galley-head.tex"     // the preamble of a pasted file
	preambleFile = "galley-preamble.tex" // the request's preamble
	readyFile    = "galley-ready.tex"
	layoutFile   = "galley-layout.tex"
	frontFile    = "galley-front.tex"
	settingsFile = "galley-settings.tex"
	beamerFile   = "galley-beamer.tex"
	linesFile    = "galley-lines.tex"
	requestFile  = "galley-request.tex"
	codeFile     = "galley-code.tex"
	// figureAux is written by the figure.
	figureAux = "galley-figure.aux"
)

// driver makes the document that sets a figure, and changes it after a run that
// did not get that far.
type driver struct {
	request Request
	code    *paste
	paper   *paper
	// named is the paper that the caller will put the figure in, even after a fallback.
	named    *paper
	labels   *labels
	fallback string
	// front is the paper's front matter, unless it stopped TeX.
	front     string
	onlyTitle bool
	// settings are those of the body that are in force at the figure, less those in front.
	settings []setting
	// around is what the figure stands in and lies over, unless that stopped TeX.
	around surroundings
	// passed lists the caller's packages whose options must precede the class.
	passed     []latex.Package
	engineTime time.Duration
}

func newDriver(request Request, code *paste, host *paper) *driver {
	d := &driver{request: request, code: code, paper: host, named: host}
	if request.Line > 0 && host.place.file != nil {
		d.around = surroundingsOf(host.place, code.body)
	}
	file, front, onlyTitle := host.frontMatter()
	// What the front matter sets after the figure is not in force at it.
	if file != nil && (host.place.file == nil || !host.place.within(file, front)) {
		d.front, d.onlyTitle = bytesOf(file, front), onlyTitle
	}
	defined := map[string]bool{}
	for _, macro := range slices.Concat(latex.Parse(d.callerPreamble()).Macros(), code.body.Macros()) {
		defined[macro.Name] = defined[macro.Name] || strings.HasPrefix(strings.ToLower(macro.Command), "new")
	}
	isDefined := func(macro latex.Macro) bool { return defined[macro.Name] }
	for _, s := range host.settings {
		switch {
		case d.front != "" && s.within(file, front) && !s.isImport:
			d.onlyTitle = false
		case request.Line == 0 && (slices.ContainsFunc(latex.Parse(s.text).Macros(), isDefined) || strings.HasPrefix(s.text, `\new`) && strings.Contains(request.Code, s.text)):
			// A draft may bring its own copy, and LaTeX refuses to make a thing twice.
		default:
			d.settings = append(d.settings, s)
		}
	}
	return d
}

// bytesOf gives a span of a file in the file's own encoding.
func bytesOf(file *document.File, span latex.Span) string {
	return string(file.Source.Bytes[file.Source.ByteOffset(span.From):file.Source.ByteOffset(span.To)])
}

func (d *driver) inForce() []setting {
	return slices.DeleteFunc(slices.Clone(d.settings), func(s setting) bool { return s.isPicture })
}

// borrowNodes reports whether the figure lacked a node that an earlier picture
// names, since TikZ keeps those for the whole document, and has that picture set first.
func (d *driver) borrowNodes(run *compile.FragmentResult) (borrowed bool) {
	for _, fault := range run.Diagnostics {
		_, name, lacks := strings.Cut(fault.Message, "No shape named `")
		name, _, _ = strings.Cut(name, "'")
		for i, s := range slices.Backward(d.settings) {
			if lacks && (strings.Contains(s.text, "("+name+")") || strings.Contains(s.text, "name="+name)) {
				borrowed, d.settings[i].isPicture = borrowed || s.isPicture, false
				break
			}
		}
	}
	return borrowed
}

func (d *driver) settingsText() []byte {
	var text []byte
	for _, s := range d.inForce() {
		if s.isImport {
			text = append(text, s.text...)
		} else {
			text = append(text, bytesOf(s.file, latex.Span{From: s.offset, To: s.offset + len(s.text)})...)
		}
		text = append(text, '\n')
	}
	return text
}

// settingAt gives the place in the paper of a line of settingsText.
func (d *driver) settingAt(line int) (file string, _ int) {
	for _, s := range d.inForce() {
		lines := strings.Count(s.text, "\n") + 1
		if line <= lines {
			return d.paper.project.Rel(s.file.Path), s.file.Line(s.offset) + max(line, 1) - 1
		}
		line -= lines
	}
	return d.paper.name, 0
}

func (d *driver) files() map[string][]byte {
	// The root keeps its line numbers, and loses its body so that editing the
	// paper's text leaves the checkpoint valid.
	root := `\input ` + startFile + " "
	if d.code.early != "" {
		root += `\input ` + earlyFile + " "
	}
	for _, load := range d.passed {
		root += passOptionsLine(load)
	}
	if _, begins := d.paper.root.Document(); begins {
		root += d.paper.root.Text(d.paper.root.Preamble()) + `\galleypreamble\begin{document}\galleyfigure`
	} else {
		root += `\galleyhooks ` + d.paper.root.Src
	}
	layout := ""
	switch {
	case d.front != "" && d.onlyTitle:
		layout = `\galleytitle`
	case d.front != "":
		layout = `\galleyfront`
	}
	if len(d.inForce()) > 0 {
		layout += `\galleysettings`
	}
	code := strings.TrimRight(d.code.body.Src, " \t\n")
	if rest := strings.TrimLeft(code, " \t\n"); d.around.paragraph != "" {
		// The blank lines that keep the code's line numbers would end the paragraph.
		code = strings.ReplaceAll(strings.TrimSuffix(code, rest), "\n", "%\n") + rest
	}
	files := map[string][]byte{
		filepath.Base(d.paper.Root): []byte(root),
		startFile:                   startTeX,
		earlyFile:                   []byte(d.code.early),
		headFile:                    []byte(d.paper.withoutRepeats(d.code.head)),
		preambleFile:                []byte(d.paper.withoutRepeats(d.request.Preamble)),
		readyFile:                   readyTeX,
		beamerFile:                  beamerTeX,
		linesFile:                   linesTeX,
		layoutFile:                  []byte(layout),
		settingsFile:                d.settingsText(),
		frontFile:                   []byte(d.front),
		requestFile:                 []byte(d.requestText()),
		codeFile:                    []byte(code + "\n\\par\n"),
		d.paper.JobName() + ".aux":  []byte(d.labels.early),
	}
	if len(d.labels.bibliography) > 0 {
		files[d.paper.JobName()+".bbl"] = d.labels.bibliography
	}
	return files
}

func (d *driver) requestText() string {
	r := d.request
	width := `\columnwidth`
	if r.Wide || d.code.wide() {
		width = `\textwidth`
	}
	style := ""
	if len(r.Code) != utf8.RuneCountInString(r.Code) || len(r.Preamble) != utf8.RuneCountInString(r.Preamble) {
		style = `\galleyunicode`
	}
	if r.Caption != "" {
		style += `\centering` // as in the environment that the caller gets
	}
	return fmt.Sprintf("\\galleylabels\n%s\\endgalleylabels\n%s\\galleyrun{%s}{%s}{%s}{%s}\n", d.labels.text(), d.around.text(),
		cmp.Or(r.LineWidth, width), cmp.Or(r.LineWidth, `\columnwidth`), cmp.Or(r.LineWidth, `\textwidth`), style+d.numbering())
}

// passOptions reports whether a package of the caller's clashed with the
// paper's loading of it, and moves its options before the class.
func (d *driver) passOptions(run *compile.FragmentResult) bool {
	moved := false
	for _, fault := range run.Diagnostics {
		if fault.Code != diag.OptionClash {
			continue
		}
		for _, load := range latex.Parse(d.callerPreamble()).Packages() {
			if load.Name == fault.Subject && load.Options != "" && !slices.Contains(d.passed, load) {
				d.passed, moved = append(d.passed, load), true
			}
		}
	}
	return moved
}

func passOptionsLine(load latex.Package) string {
	return `\PassOptionsToPackage{` + strings.Join(strings.Fields(load.Options), " ") + `}{` + load.Name + `}`
}

func (d *driver) callerPreamble() string {
	return d.code.early + "\n" + d.code.head + "\n" + d.request.Preamble
}

// fallBack gives up a part of the paper after a run that stopped before the
// figure, and reports whether there was one to give up.
func (d *driver) fallBack(run *compile.FragmentResult) bool {
	switch {
	case len(d.settings) > 0 && logged(run.Log, "settings"):
		d.settings = nil
		return true
	case d.front != "" && logged(run.Log, "front"):
		d.front = ""
		return true
	case d.paper.standIn:
		return false
	case logged(run.Log, "preamble") && !logged(run.Log, "begin"):
		return false // the caller's own preamble stopped it
	}
	why := "it never reaches \\begin{document}"
	for _, fault := range run.Diagnostics {
		if isError(fault) && !strings.HasPrefix(fault.Message, "Emergency stop") {
			why = fault.String() // TeX recovered from those before the last
		}
	}
	d.fallback = fmt.Sprintf("The preamble of %s stops before the body, so a plain article was used: %s", d.paper.name, why)
	d.paper, d.front, d.labels = d.paper.fallback(), "", nil
	return true
}

func isError(d diag.Diagnostic) bool { return d.Severity == diag.SeverityError }

func errorsIn(list []diag.Diagnostic) []diag.Diagnostic {
	return slices.DeleteFunc(slices.Clone(list), func(d diag.Diagnostic) bool { return !isError(d) })
}
