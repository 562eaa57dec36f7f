package main

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/mattn/go-runewidth"

	"galley/internal/diag"
	"galley/internal/lazy"
	"galley/internal/source"
	"galley/server/op"
)

// report prints a result: as JSON under --json, else by calling text.
func (a *app) report(result any, text func()) error {
	if !a.json {
		text()
		return nil
	}
	data, err := op.Marshal(result)
	if err == nil {
		_, err = jsonStream{a.stdout}.Write(append(data, '\n'))
	}
	return err
}

// fail prints why a command could not give its result.
func (a *app) fail(failure *diag.Error) {
	_ = a.report(op.Failure{Error: failure}, func() { // there is nowhere left to tell of a failed write
		a.printDiagnostics(a.stderr, failure.Diagnostics)
		if list := failure.Diagnostics; len(list) != 1 || failure.Message != fmt.Sprintf("%s:%d: %s", list[0].File, list[0].Line, list[0].Message) {
			a.stderr.printf("%s %s\n", a.stderr.paint(red, "galley:"), failure.Message)
		}
	})
}

// diagnostics prints a result's diagnostics: with the source line and a caret in
// a terminal, else as "file:line: severity: message".
func (a *app) diagnostics(list []diag.Diagnostic) { a.printDiagnostics(a.stdout, list) }

// quotedFile is text from the command line that diagnostics call by a name of their own.
type quotedFile struct {
	shown string
	lines []string
}

// nameSource says that diagnostics whose file is name, such as "code", are about
// text, and should be printed as being in the file shown.
func (a *app) nameSource(name, shown string, text []byte) {
	a.sources[name] = &quotedFile{shown: shown, lines: linesOf(text)}
}

// linesOf decodes a file as those who count its lines and columns do. What is no text has no lines.
func linesOf(data []byte) []string {
	src, err := source.Decode("", data)
	if err != nil {
		return nil
	}
	return strings.Split(src.Text, "\n")
}

func (a *app) printDiagnostics(out *stream, list []diag.Diagnostic) {
	files := map[string]*quotedFile{}
	for _, d := range list {
		from := a.sources[d.File]
		if from == nil {
			from = lazy.Entry(&files, d.File, func() *quotedFile { return a.readSource(d.File, out.terminal) })
		}
		place := oneLine(from.shown)
		if place != "" && d.Line > 0 {
			place += fmt.Sprintf(":%d", d.Line)
		}
		if place != "" {
			place += ": "
		}
		out.printf("%s%s %s\n", out.paint(bold, place), out.paint(severityStyle(d.Severity), string(d.Severity)+":"), oneLine(d.Message))
		if out.terminal && d.Line > 0 && d.Line <= len(from.lines) && d.Severity != diag.SeverityInfo {
			printExcerpt(out, d, from.lines[d.Line-1])
		}
		if d.Hint != "" {
			out.printf("  %s %s\n", out.paint(cyan, "hint:"), oneLine(d.Hint))
		}
	}
}

func (a *app) readSource(file string, withText bool) *quotedFile {
	if file == "" || a.project == nil {
		return &quotedFile{shown: file}
	}
	if _, err := os.Lstat(a.project.Abs(file)); err != nil {
		return &quotedFile{shown: file}
	}
	from := &quotedFile{shown: a.shown(file)}
	if !withText {
		return from
	}
	if text, err := a.project.ReadFile(file); err == nil {
		from.lines = linesOf(text)
	}
	return from
}

var severityStyles = map[diag.Severity]style{diag.SeverityError: red, diag.SeverityWarning: yellow}

func severityStyle(severity diag.Severity) style { return cmp.Or(severityStyles[severity], cyan) }

// printExcerpt shows a diagnostic's line, cut to the terminal around the caret.
func printExcerpt(out *stream, d diag.Diagnostic, line string) {
	at, marked := -1, 1
	if characters := []rune(line); d.Column > 0 {
		at = len(string(characters[:min(d.Column-1, len(characters))]))
	}
	if d.Subject != "" {
		if at < 0 {
			at = strings.Index(line, d.Subject)
		}
		if at >= 0 && strings.HasPrefix(line[at:], d.Subject) {
			marked = runewidth.StringWidth(d.Subject)
		}
	}
	plain := func(part string) string { return harmless(strings.ReplaceAll(part, "\t", "    ")) }
	gutter := fmt.Sprintf("%5d | ", d.Line)
	room := max(out.width()-len(gutter)-1, 20)
	before := plain(line[:max(at, 0)])
	if excess := runewidth.StringWidth(before) - room*2/3; excess > 0 {
		before = runewidth.TruncateLeft(before, excess, "…")
	}
	out.printf("%s%s\n", out.paint(dim, gutter), runewidth.Truncate(before+plain(line[max(at, 0):]), room, "…"))
	if at >= 0 {
		indent := runewidth.StringWidth(before)
		caret := strings.Repeat(" ", indent) + strings.Repeat("^", max(1, min(marked, room-indent)))
		out.printf("%s%s\n", out.paint(dim, fmt.Sprintf("%*s", len(gutter), "| ")), out.paint(severityStyle(d.Severity), caret))
	}
}
