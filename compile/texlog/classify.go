package texlog

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"galley/internal/diag"
)

// noise is the code of a message that only repeats others.
const noise = "-"

// pattern recognises a message by a piece of it. The subject is what follows
// that piece, up to end; with no end, there is no subject.
type pattern struct{ piece, end, code string }

var errorPatterns = []pattern{
	{"==> Fatal error occurred", "", noise},
	{"Undefined control sequence", "", diag.UndefinedCommand},
	{"Environment ", " undefined", diag.UndefinedEnvironment},
	{"File `", "' not found", diag.MissingFile},
	{"File '", "' not found", diag.MissingFile},
	{"I can't find file `", "'", diag.MissingFile},
	{"Unable to load picture or PDF file '", "'", diag.MissingFile},
	{"Undefined color `", "'", diag.UndefinedColor},
	{"I do not know the key '", "'", diag.UnknownKey},
	{"The key '", "' is unknown", diag.UnknownKey},
	{"Unknown option `", "'", diag.UnknownOption},
	{"Unknown option '", "'", diag.UnknownOption},
	{"No shape named `", "' is known", diag.UnknownNode},
	{"No shape named ", " is known", diag.UnknownNode},
	{"I did not find the tikz library '", "'", diag.UnknownLibrary},
	{"Unknown arrow tip kind '", "'.", diag.MissingLibrary},
	{"Unknown function `", "'", diag.MissingLibrary},
	{"Unknown shape ``", ".''", diag.MissingLibrary},
	{"Undefined pattern `", "'", diag.MissingLibrary},
	{"Unknown decoration `", "'", diag.MissingLibrary},
	{"You need to say \\usetikzlibrary{", "}", diag.MissingLibrary},
	{"You need to load a ", " library", diag.MissingLibrary},
	{"the requested layer '", "'", diag.MissingLibrary},
	{"Unknown operator `o' or `", "'", diag.MissingLibrary},
	{"The font \"", "\" cannot be", diag.MissingFont},
	{"Unicode character ", " (U+", diag.UnicodeCharacter},
	{"Invalid UTF-8 byte", "", diag.InvalidEncoding},
	{"Missing $ inserted", "", diag.MathOutsideMath},
	{" allowed only in math mode", "", diag.MathOutsideMath},
	{"Misplaced alignment tab", "", diag.MisplacedTab},
	{"Extra alignment tab", "", diag.MisplacedTab},
	{"Did you forget a semicolon", "", diag.MissingSemicolon},
	{"File ended while scanning ", "", diag.RunawayArgument},
	{"Paragraph ended before ", "", diag.RunawayArgument},
	{"Forbidden control sequence found while scanning", "", diag.RunawayArgument},
	{"Too many }'s", "", diag.ExtraBrace},
	{" ended by \\end{", "}", diag.MismatchedEnvironment},
	{"Command ", " already defined", diag.AlreadyDefined},
	{"Option clash for package ", ".", diag.OptionClash},
	{"requires either XeTeX or", "", diag.WrongEngine},
	{"XeTeX is required", "", diag.WrongEngine},
	{"LuaTeX is required", "", diag.WrongEngine},
	{"-shell-escape", "", diag.NeedsShellEscape},
	{"TeX capacity exceeded", "", diag.CapacityExceeded},
}

var warningPatterns = []pattern{
	{"There were undefined ", "", noise},
	{"There were multiply", "", noise},
	{"Some font shapes were not available", "", noise},
	{"Size substitutions with differences", "", noise},
	{"could not be found in the database", "", noise},
	{"has been referenced but does not exist", "", noise},
	{"Citation `", "' ", diag.UndefinedCitation},
	{"Citation '", "' ", diag.UndefinedCitation},
	{"Reference `", "' on page", diag.UndefinedReference},
	{"Hyper reference `", "' on page", diag.UndefinedReference},
	{"Label `", "' multiply defined", diag.DuplicateLabel},
	{"File `", "' not found", diag.MissingFile},
	{"No file ", ".tex.", diag.MissingFile},
	{" invalid in math mode", "", diag.UnicodeCharacter},
	{"Font shape `", "'", diag.FontSubstituted},
	{" group (level ", "", diag.UnclosedBrace},
	{"Rerun to get", "", diag.RerunNeeded},
	{"Rerun LaTeX", "", diag.RerunNeeded},
	{"Please rerun", "", diag.RerunNeeded},
	{"Please (re)run", "", diag.RerunNeeded},
	{"Label(s) may have changed", "", diag.RerunNeeded},
}

func match(patterns []pattern, text, otherwise string) (code, subject string) {
	for _, p := range patterns {
		if _, rest, found := strings.Cut(text, p.piece); found && strings.Contains(rest, p.end) {
			return p.code, rest[:strings.Index(rest, p.end)]
		}
	}
	return otherwise, ""
}

// classify gives an entry its severity, code, subject and wording, but no place.
func classify(e *entry) diag.Diagnostic {
	d := diag.Diagnostic{Severity: diag.SeverityWarning, Message: e.text}
	switch e.kind {
	case kindError:
		d.Severity = diag.SeverityError
		d.Code, d.Subject = match(errorPatterns, e.text, diag.TeXError)
		refineError(e, &d)
	case kindWarning:
		d.Code, d.Subject = match(warningPatterns, e.text, diag.TeXWarning)
		refineWarning(&d)
	case kindBox:
		d.Code = diag.UnderfullBox
		if strings.HasPrefix(e.text, "Overfull") {
			d.Code = diag.OverfullBox
		}
	case kindGlyph:
		d.Code = diag.MissingGlyph
		d.Subject, d.Message = describeGlyph(e.text)
	}
	if e.origin != "" && e.origin != "Font" && (d.Code == diag.TeXError || d.Code == diag.TeXWarning) {
		d.Message = e.origin + ": " + d.Message
	}
	d.Message = strings.TrimRight(d.Message, ". ")
	return d
}

func refineError(e *entry, d *diag.Diagnostic) {
	switch {
	case d.Code == diag.UndefinedCommand:
		top := e.source
		if len(e.contexts) > 0 {
			top = e.contexts[0]
		}
		d.Subject = lastCommand(top.read)
		d.Message = "Undefined control sequence " + d.Subject
	case d.Code == diag.UnicodeCharacter && len(d.Subject) == len("^^A") && strings.HasPrefix(d.Subject, "^^"):
		const control = 64 // what TeX adds to show such a character
		d.Subject = string(rune(d.Subject[2] ^ control))
	case d.Code == diag.MissingFile && isPackage(d.Subject):
		d.Code = diag.MissingPackage
	case d.Code == diag.UnknownKey && strings.HasPrefix(e.text, "I do not"):
		d.Message = fmt.Sprintf("Unknown key '%s'", d.Subject)
	case d.Code == diag.TeXError && (e.origin == "keyval" || e.origin == "xkeyval" || e.origin == "kvsetkeys"):
		key, _, found := strings.Cut(e.text, " undefined")
		if !found {
			_, key, found = strings.Cut(e.text, "Undefined key ")
		}
		if found {
			d.Code, d.Subject = diag.UnknownKey, strings.Trim(key, "`'.")
			d.Message = fmt.Sprintf("Unknown key '%s'", d.Subject)
		}
	case d.Code == diag.TeXError && unloadable().MatchString(e.text):
		d.Code, d.Subject = diag.MissingFont, unloadable().FindStringSubmatch(e.text)[1]
	}
}

func refineWarning(d *diag.Diagnostic) {
	switch d.Code {
	case diag.UndefinedCitation:
		if strings.Contains(d.Message, "undefined") {
			d.Message = fmt.Sprintf("Citation `%s' is undefined", d.Subject)
		} else {
			d.Code = diag.TeXWarning
		}
	case diag.UndefinedReference:
		d.Message = fmt.Sprintf("Reference `%s' is undefined", d.Subject)
	case diag.MissingFile:
		if strings.HasPrefix(d.Message, "No file") {
			d.Subject += ".tex"
			d.Message = fmt.Sprintf("File `%s' not found, so it is left out", d.Subject)
		}
	case diag.UnclosedBrace:
		d.Message = "A group is still open at the end of the document"
	case diag.FontSubstituted:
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
