package submit

import (
	"slices"
	"strings"
	"unicode"

	"galley/compile/synctex"
	"galley/internal/document"
	"galley/internal/latex"
	"galley/internal/lazy"
)

// identity is something that tells who wrote a paper.
type identity struct {
	// kind is how a message calls it.
	kind, text, letters string
	// at is where the sources give it, unless that is in a comment.
	at synctex.Source
}

const (
	authorsName = "the author's name"
	address     = "the address"
	affiliation = "the affiliation"
	listedName  = "the name"
)

// authorCommands says what the commands of the common classes hold. After the names, an
// \author may go on to the rest.
var authorCommands = map[string]string{
	"author": authorsName, "icmlauthor": authorsName, "icmlcorrespondingauthor": authorsName, "aistatsauthor": authorsName, "name": authorsName, "coltauthor": authorsName,
	"affiliation": affiliation, "affiliations": affiliation, "affil": affiliation, "institute": affiliation, "address": affiliation, "icmlaffiliation": affiliation,
	"aistatsaddress": affiliation, "email": address, "emails": address, "ead": address, "emailAdd": address, "thanks": address,
}

var (
	emailAddress = lazy.Regexp(`(\{[\w.,| +-]+\}|[\w.+-]+) ?@[\w-]+(\.[\w-]+)+`)
	// pieceBreak parts the names and lines of an author block.
	pieceBreak = lazy.Regexp(`\\\\\*?(\[[^\]]*\])?|\\(and|And|AND|q?quad|newline|par|hfill|enspace|affiliation|institution|department|streetaddress|city|state|country|postcode|email|addr|name|Name|Email|IEEEauthorblock[AN]|affaddr|alignauthor|org\w+)\b|\\hspace\*?\{[^}]*\}|[,;]`)
	// nameMark is what ties a name to its affiliation or its notes.
	nameMark    = lazy.Regexp(`\$[^$]*\$|\\(inst|textsuperscript|IEEEauthorrefmark|IEEEmembership|orcid\w*|footnotemark|fnref|corref|thanksref|authornote\w*)\b(\[[^\]]*\]|\{[^{}]*\})*`)
	institution = lazy.Regexp(`(?i)\b(univ|institut|istituto|college|laborator|labs?\b|research|academy|polytech|politec|hochschule|école|ecole|hospital|inc\b|ltd|gmbh|corp|foundation|cent(er|re)\b)`)
	// generic matches the parts of an affiliation that many share, and the placeholders of templates.
	generic     = lazy.Regexp(`(?i)^(the )?(dep(artmen)?t|faculty|school|division|college of|graduate|independent|senior|student|member|fellow)\b|^research(er)?$`)
	placeholder = lazy.Regexp(`(?i)\banon|author|affiliation|address|submission|\bpaper\b|blind(ed)?\b|review|\bname\b|\byour\b|firstname|example\.|@domain|\bxx|yyy`)
)

// identitiesOf reads the author block, also where it is commented out, as it often is for review.
func identitiesOf(model *document.Model, listed []string) (all []identity) {
	add := func(kind, text string, at synctex.Source) {
		letters := lettersOf(text)
		if letters != "" && !slices.ContainsFunc(all, func(other identity) bool { return other.letters == letters }) {
			all = append(all, identity{kind, text, letters, at})
		}
	}
	for _, uncomment := range []bool{false, true} {
		for _, file := range writersFiles(model) {
			scan := file.File
			if uncomment {
				if scan = commentedOut(scan); scan == nil {
					continue
				}
			}
			for c := range scan.Commands() {
				kind := authorCommands[c.Name]
				if kind == "" || c.InDefinition() {
					continue
				}
				for i, arg := range braced(c) {
					if c.Name == "icmlaffiliation" && i == 0 || c.Name == "icmlauthor" && i > 0 {
						continue // a key
					}
					readBlock(kind, scan.Bare(arg.Inner), func(kind, text string) {
						at := synctex.Source{}
						if !uncomment {
							at = synctex.Source{File: file.Path, Line: lineWith(scan, arg.Inner, text)}
						}
						add(kind, text, at)
					})
				}
			}
		}
	}
	for _, name := range listed {
		add(listedName, name, synctex.Source{})
	}
	return all
}

// commentedOut gives a source's comments as code, or nil if they name no author.
func commentedOut(scan *latex.File) *latex.File {
	var code strings.Builder
	for _, token := range scan.Tokens {
		if token.Kind == latex.Comment {
			code.WriteString(strings.TrimPrefix(strings.TrimLeft(scan.Text(token.Span), "%"), `\iffalse`) + "\n")
		}
	}
	if !strings.Contains(code.String(), "author") {
		return nil
	}
	return latex.Parse(code.String())
}

// lineWith gives the line in a span that has a text's letters, or else the span's first.
func lineWith(scan *latex.File, span latex.Span, text string) int {
	for line := scan.Line(span.From); line <= scan.Line(span.To); line++ {
		if strings.Contains(lettersOf(document.PlainText(scan.Text(scan.LineSpan(line)))), lettersOf(text)) {
			return line
		}
	}
	return scan.Line(span.From)
}

// readBlock finds the identities in the argument of a command of some kind.
func readBlock(kind, markup string, found func(kind, text string)) {
	unescaped := strings.NewReplacer(`\{`, "{", `\}`, "}", `\_`, "_", `\texttt{`, " ", `\tt`, " ", "\n", " ").Replace(markup)
	for _, email := range emailAddress().FindAllString(unescaped, -1) {
		if !placeholder().MatchString(email) {
			found(address, email)
		}
	}
	if kind == address {
		return
	}
	markup = replaceCommands(markup, "", "thanks", "footnote") // whose commas and capitals would pass for more names
	for _, piece := range pieceBreak().Split(nameMark().ReplaceAllString(markup, " "), -1) {
		piece = strings.Trim(document.PlainText(piece+" "), " {}*†‡.")
		switch words := strings.Fields(piece); {
		case strings.Contains(piece, "@") || placeholder().MatchString(piece) || generic().MatchString(piece):
		case institution().MatchString(piece):
			if last := len(words) - 1; last > 0 && !slices.Contains([]string{"for", "of", "and"}, words[last]) { // else it goes on below
				found(affiliation, piece)
			}
		case kind == authorsName:
			for name := range strings.SplitSeq(" "+piece, " and ") {
				if name = strings.TrimSpace(name); isPersonalName(name) {
					found(authorsName, name)
				}
			}
		}
	}
}

var (
	particles = strings.Fields("van von de del della der den di da dos du la le al el bin ter y")
	// placeWords begin or end the names of places and subjects, which look like those of people.
	placeWords = strings.Fields("united new san los south north republic science sciences engineering street road avenue intelligence learning mathematics technology")
)

func isPersonalName(text string) bool {
	const mostWords = 5
	words := strings.Fields(text)
	if len(words) < 2 || len(words) > mostWords || strings.ContainsFunc(text, unicode.IsDigit) || strings.Contains(text, "Hong Kong") ||
		slices.Contains(placeWords, strings.ToLower(words[0])) || slices.Contains(placeWords, strings.ToLower(words[len(words)-1])) {
		return false
	}
	return !slices.ContainsFunc(words, func(word string) bool { return !unicode.IsUpper([]rune(word)[0]) && !slices.Contains(particles, word) })
}
