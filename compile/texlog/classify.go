package texlog

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"unicode/utf8"

	"galley/compile/advice"
	"galley/internal/diag"
)

// noise is the code of a message that only repeats others.
const noise = "-"

// pattern recognises a message by a piece of it. The subject is what follows
// that piece, up to end; with no end, there is no subject.
type pattern struct{ piece, end, code string }

var errorPatterns = []pattern{
	{"==> Fatal error occurred", "", noise},
	{"Undefined control sequence", "", advice.UndefinedCommand},
	{"Environment ", " undefined", advice.UndefinedEnvironment},
	{"File `", "' not found", advice.MissingFile},
	{"File '", "' not found", advice.MissingFile},
	{"I can't find file `", "'", advice.MissingFile},
	{"Unable to load picture or PDF file '", "'", advice.MissingFile},
	{"Undefined color `", "'", advice.UndefinedColor},
	{"I do not know the key '", "'", advice.UnknownKey},
	{"The key '", "' is unknown", advice.UnknownKey},
	{"Unknown option `", "'", advice.UnknownOption},
	{"Unknown option '", "'", advice.UnknownOption},
	{"No shape named `", "' is known", advice.UnknownNode},
	{"No shape named ", " is known", advice.UnknownNode},
	{"I did not find the tikz library '", "'", advice.UnknownLibrary},
	{"Unknown arrow tip kind '", "'.", advice.MissingLibrary},
	{"Unknown function `", "'", advice.MissingLibrary},
	{"Unknown shape ``", ".''", advice.MissingLibrary},
	{"Undefined pattern `", "'", advice.MissingLibrary},
	{"Unknown decoration `", "'", advice.MissingLibrary},
	{"You need to say \\usetikzlibrary{", "}", advice.MissingLibrary},
	{"You need to load a ", " library", advice.MissingLibrary},
	{"the requested layer '", "'", advice.MissingLibrary},
	{"Unknown operator `o' or `", "'", advice.MissingLibrary},
	{"The font \"", "\" cannot be", advice.MissingFont},
	{"Unicode character ", " (U+", advice.UnicodeCharacter},
	{"Invalid UTF-8 byte", "", advice.InvalidEncoding},
	{"Missing $ inserted", "", advice.MathOutsideMath},
	{" allowed only in math mode", "", advice.MathOutsideMath},
	{"Misplaced alignment tab", "", advice.MisplacedTab},
	{"Extra alignment tab", "", advice.MisplacedTab},
	{"Did you forget a semicolon", "", advice.MissingSemicolon},
	{"File ended while scanning ", "", advice.RunawayArgument},
	{"Paragraph ended before ", "", advice.RunawayArgument},
	{"Forbidden control sequence found while scanning", "", advice.RunawayArgument},
	{"Too many }'s", "", advice.ExtraBrace},
	{" ended by \\end{", "}", advice.MismatchedEnvironment},
	{"Command ", " already defined", advice.AlreadyDefined},
	{"Option clash for package ", ".", advice.OptionClash},
	{"requires either XeTeX or", "", advice.WrongEngine},
	{"XeTeX is required", "", advice.WrongEngine},
	{"LuaTeX is required", "", advice.WrongEngine},
	{"-shell-escape", "", advice.NeedsShellEscape},
	{"TeX capacity exceeded", "", advice.CapacityExceeded},
}

var warningPatterns = []pattern{
	{"There were undefined ", "", noise},
	{"There were multiply", "", noise},
	{"Some font shapes were not available", "", noise},
	{"Size substitutions with differences", "", noise},
	{"could not be found in the database", "", noise},
	{"has been referenced but does not exist", "", noise},
	{"Citation `", "' ", advice.UndefinedCitation},
	{"Citation '", "' ", advice.UndefinedCitation},
	{"Reference `", "' on page", advice.UndefinedReference},
	{"Hyper reference `", "' on page", advice.UndefinedReference},
	{"Label `", "' multiply defined", advice.DuplicateLabel},
	{"File `", "' not found", advice.MissingFile},
	{"No file ", ".tex.", advice.MissingFile},
	{" invalid in math mode", "", advice.UnicodeCharacter},
	{"Font shape `", "'", advice.FontSubstituted},
	{" group (level ", "", advice.UnclosedBrace},
	{"Rerun to get", "", advice.RerunNeeded},
	{"Rerun LaTeX", "", advice.RerunNeeded},
	{"Please rerun", "", advice.RerunNeeded},
	{"Please (re)run", "", advice.RerunNeeded},
	{"Label(s) may have changed", "", advice.RerunNeeded},
}

func match(patterns []pattern, text, otherwise string) (code, subject string) {
	for _, p := range patterns {
		_, rest, found := strings.Cut(text, p.piece)
		if found && p.end != "" {
			subject, _, found = strings.Cut(rest, p.end)
		}
		if found {
			return p.code, subject
		}
		subject = ""
	}
	return otherwise, ""
}

// classify gives an entry its severity, code, subject and wording, but no place.
func classify(e *entry) diag.Diagnostic {
	d := diag.Diagnostic{Severity: diag.SeverityWarning, Message: e.text}
	switch e.kind {
	case kindError:
		d.Severity = diag.SeverityError
		d.Code, d.Subject = match(errorPatterns, e.text, advice.TeXError)
		refineError(e, &d)
	case kindWarning:
		d.Code, d.Subject = match(warningPatterns, e.text, advice.TeXWarning)
		refineWarning(&d)
	case kindBox:
		d.Code = advice.UnderfullBox
		if strings.HasPrefix(e.text, "Overfull") {
			d.Code = advice.OverfullBox
		}
	case kindGlyph:
		d.Code = advice.MissingGlyph
		d.Subject, d.Message = describeGlyph(e.text)
	}
	if e.origin != "" && e.origin != "Font" && (d.Code == advice.TeXError || d.Code == advice.TeXWarning) {
		d.Message = e.origin + ": " + d.Message
	}
	d.Message = strings.TrimRight(d.Message, ". ")
	return d
}

func refineError(e *entry, d *diag.Diagnostic) {
	switch {
	case d.Code == advice.UndefinedCommand:
		top := e.source
		if len(e.contexts) > 0 {
			top = e.contexts[0]
		}
		if d.Subject = lastCommand(top.read); d.Subject != "" {
			d.Message = "Undefined control sequence " + d.Subject
		}
	case d.Code == advice.MissingFile && (filepath.Ext(d.Subject) == ".sty" || filepath.Ext(d.Subject) == ".cls"):
		d.Code = advice.MissingPackage
	case d.Code == advice.UnknownKey && strings.HasPrefix(e.text, "I do not"):
		d.Message = fmt.Sprintf("Unknown key '%s'", d.Subject)
	case d.Code == advice.TeXError && (e.origin == "keyval" || e.origin == "xkeyval" || e.origin == "kvsetkeys"):
		key, _, found := strings.Cut(e.text, " undefined")
		if !found {
			_, key, found = strings.Cut(e.text, "Undefined key ")
		}
		if found {
			d.Code, d.Subject = advice.UnknownKey, strings.Trim(key, "`'.")
			d.Message = fmt.Sprintf("Unknown key '%s'", d.Subject)
		}
	case d.Code == advice.TeXError && strings.HasPrefix(e.text, "Font ") && strings.Contains(e.text, " not loadable"):
		_, name, _ := strings.Cut(e.text, "=")
		name, _, _ = strings.Cut(name, " ")
		d.Code, d.Subject = advice.MissingFont, name
	}
}

func refineWarning(d *diag.Diagnostic) {
	switch d.Code {
	case advice.UndefinedCitation:
		if strings.Contains(d.Message, "undefined") {
			d.Message = fmt.Sprintf("Citation `%s' is undefined", d.Subject)
		} else {
			d.Code = advice.TeXWarning
		}
	case advice.UndefinedReference:
		d.Message = fmt.Sprintf("Reference `%s' is undefined", d.Subject)
	case advice.MissingFile:
		if strings.HasPrefix(d.Message, "No file") {
			d.Subject += ".tex"
			d.Message = fmt.Sprintf("File `%s' not found, so it is left out", d.Subject)
		}
	case advice.UnclosedBrace:
		d.Message = "A group is still open at the end of the document"
	case advice.FontSubstituted:
		d.Severity = diag.SeverityInfo
		if strings.Contains(d.Message, "undefined") {
			d.Severity = diag.SeverityWarning
		}
	}
}

// lastCommand returns the control sequence that text ends with.
func lastCommand(text string) string {
	text = strings.TrimSuffix(text, " ")
	at := strings.LastIndexByte(text, '\\')
	if at < 0 || strings.Contains(text[at:], " ") {
		return ""
	}
	if at == len(text)-1 && at > 0 && text[at-1] == '\\' {
		at--
	}
	return text[at:]
}

// describeGlyph rewords "Missing character: There is no X in font F!". The
// subject is the character, or \charN for a slot of an 8-bit font.
func describeGlyph(text string) (subject, message string) {
	_, text, _ = strings.Cut(text, "There is no ")
	char, font, _ := strings.Cut(text, " in font ")
	font, _, _ = strings.Cut(strings.TrimSuffix(font, "!"), ":")
	font = strings.Trim(font, "[]")
	if font == "nullfont" {
		return "", "Stray text is dropped where no font is selected, as between the commands of a picture"
	}
	name := char
	if _, point, ok := strings.Cut(char, " (U+"); ok {
		n, _ := strconv.ParseInt(strings.TrimSuffix(point, ")"), 16, 32)
		subject = string(rune(n))
	} else if subject, _, _ = strings.Cut(char, " (\""); len(subject) == 1 && !utf8.ValidString(subject) {
		subject, name = fmt.Sprintf("\\char%d", subject[0]), fmt.Sprintf("in slot %d", subject[0])
	} else if n, err := strconv.ParseUint(strings.TrimPrefix(subject, "^^"), 16, 8); err == nil && len(subject) == 4 {
		subject, name = fmt.Sprintf("\\char%d", n), fmt.Sprintf("in slot %d", n)
	}
	return subject, fmt.Sprintf("The font %s has no character %s, so nothing is printed for it", font, name)
}
