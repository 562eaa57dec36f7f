package proofread

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"galley/internal/latex"
)

const (
	// typographicSigns can be typeset by every engine without a package.
	typographicSigns = "–—‘’“”…"
	// lettersBeyondOT1 are the Latin letters that LaTeX's default font encoding lacks.
	lettersBeyondOT1 = "ÐðÞþĄąĐđĘęĦħĮįĸĿŀŉŊŋŦŧŲųſ"
	lastPlainLatin   = 'ž'
)

// alphabet is the characters beyond ASCII that a manuscript's prose uses.
type alphabet struct {
	characters map[rune]bool
	scripts    []*unicode.RangeTable
}

func (m *manuscript) findAlphabet() alphabet {
	a := alphabet{characters: map[rune]bool{}}
	for _, region := range m.regions {
		if region.Class != latex.Prose {
			continue
		}
		for _, r := range m.source(region.Span) {
			if r < utf8.RuneSelf || a.characters[r] {
				continue
			}
			a.characters[r] = true
			if unicode.IsLetter(r) && !unicode.In(r, a.scripts...) && !unicode.In(r, unicode.Latin, unicode.Common) {
				a.scripts = append(a.scripts, scriptOf(r))
			}
		}
	}
	// One μ does not show that the document can typeset Greek.
	const lettersOfALanguage = 8
	if len(a.characters) < lettersOfALanguage {
		a.scripts = nil
	}
	return a
}

func scriptOf(r rune) *unicode.RangeTable {
	for _, script := range unicode.Scripts {
		if unicode.Is(script, r) {
			return script
		}
	}
	return unicode.Common
}

// allows reports whether a new character is visible, fits the file's
// encoding, and is one that the document can surely typeset.
func (m *manuscript) allows(r rune) bool {
	if isSpace(r) || ' ' <= r && r <= '~' {
		return true
	}
	const zeroWidthNonJoiner, zeroWidthJoiner = '\u200C', '\u200D' // part of spelling in Persian and in emoji
	visible := unicode.IsGraphic(r) && r != utf8.RuneError && !unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r)
	if !visible && r != zeroWidthNonJoiner && r != zeroWidthJoiner {
		return false
	}
	if m.alphabet().characters[r] {
		return true
	}
	plainLatin := r >= 'À' && r <= lastPlainLatin && unicode.IsLetter(r) && !strings.ContainsRune(lettersBeyondOT1, r)
	switch declared := m.declaredEncoding(); {
	case m.options.Latin1:
		return plainLatin && r <= unicode.MaxLatin1 && (declared == "" || declared == "latin1" || declared == "latin9" || declared == "ansinew" || declared == "cp1252")
	case declared != "" && !strings.Contains(declared, "utf8"):
		// The file is plain ASCII so far, and would now be written as UTF-8.
		return false
	}
	scripts := m.alphabet().scripts
	eastAsianSign := r >= '、' && r <= '】' || r >= '！' && r <= '？'
	return plainLatin || strings.ContainsRune(typographicSigns, r) || unicode.IsLetter(r) && unicode.In(r, scripts...) ||
		eastAsianSign && unicode.In('一', scripts...)
}

func (m *manuscript) declaredEncoding() string {
	if m.options.Definitions == nil {
		return ""
	}
	return m.options.Definitions.InputEncoding
}
