package latex

import (
	"strings"
	"testing"
)

// marked shows each protected region as ‹c:text›, c being the first letter of its class.
func marked(preamble, src string) string {
	definitions := Learn(Parse(preamble))
	f := definitions.Parse(src)
	var out strings.Builder
	for _, region := range f.Classify(definitions.With(f)) {
		if region.Class == Prose {
			out.WriteString(f.Text(region.Span))
		} else {
			out.WriteString("‹" + string(region.Class[:1]) + ":" + f.Text(region.Span) + "›")
		}
	}
	return out.String()
}

func unmarked(text string) string {
	var pairs []string
	for _, class := range "mrcevp" {
		pairs = append(pairs, "‹"+string(class)+":", "")
	}
	return strings.NewReplacer(append(pairs, "›", "")...).Replace(text)
}

func TestClassify(t *testing.T) {
	for _, c := range []struct{ preamble, want string }{
		{"", `a ‹m:$x \text{ if $y$}$› b ‹m:\[ z \]› ‹m:$$w$$› ‹m:\begin{align*}a\end{align*}›`},
		{"", "‹m:$open›‹p:\n\n›prose ‹c:% note›\n8‹c:\\%›"},
		{"", `‹c:\section[short]{›A ‹c:\emph{›b‹c:}›‹c:}›‹r:\label{s}›`},
		{"", `‹r:\cite<cf.>[p.~2]{a}› ‹r:\parencites(x)[3]{b}[4]{c}› ‹r:\blockcquote[5]{d}{›quoted‹r:}›`},
		{"", `‹c:\unknown[a]{b} {c}› d ‹c:{›‹c:\em› e‹c:}› caf‹c:\'e› ‹c:\textcolor{red}{›f‹c:}›`},
		{"", `‹v:\href{a%b}{›text‹v:}› ‹v:\verb|x|› ‹v:https://a.org/~b_c› ‹v:\url{x}›`},
		{"", `‹c:\hskip 1em plus 2pt› a ‹c:\hbox to 3cm{b}› ‹c:\foo=3pt› c ‹c:\tikz \draw (a) to (b);› d`},
		{"", `‹e:\begin{tabular}{ll}›a‹c:&›b‹c:\\[2pt]›‹e:\end{tabular}› ‹e:\begin{frame}[t]{›Title‹e:}›x‹e:\end{frame}›`},
		{"", `‹e:\begin{tikzpicture}a b\end{tikzpicture}› ‹m:\begin{odd} a_1 b \end{odd}› ‹e:\begin{odd}›see ‹m:$a_1$›‹e:\end{odd}›`},
		{"", `‹c:\documentclass{a} x ›‹c:\title{›T‹c:}›‹c: y ›‹e:\begin{document}›z‹e:\end{document}›‹c: parked›`},
		{`\def\bq{\begin{equation}}\def\eq{\end{equation}}`, `a ‹m:\bq a a \eq› b ‹m:\begin{equation} c \eq› d`},
		{`\newcommand\define[1]{\textbf{#1}}\newcommand\both[1]{\emph{#1}\index{#1}}`, `‹c:\define{›a‹c:}› ‹r:\both{b}›`},
		{`\newcommand\two[3][x]{\ref{#2} #3}\let\stress\emph`, `‹r:\two[o]{k}{›a‹r:}› ‹c:\stress{›b‹c:}›`},
		{`\newenvironment{eq}{\[}{\]}\newenvironment{al}{\align}{\endalign}`, `‹m:\begin{eq}a\end{eq}› ‹m:\begin{al}a\end{al}›`},
		{`\newenvironment{ml}{\csname multline*\endcsname}{\csname endmultline*\endcsname}`, `‹m:\begin{ml}a\end{ml}›`},
		{`\newenvironment{deep}{\obscure}{}`, `‹m:\begin{deep}a^b\end{deep}› ‹e:\begin{deep}›a‹e:\end{deep}›`},
		{`\lstnewenvironment{prog}{}{}\def\beq#1\eeq{\[#1\]}`, `‹v:\begin{prog}$ a\end{prog}› b ‹m:\beq a a \eeq› c`},
		{"", `‹c:\input some_file› a ‹c:\csname b c\endcsname› ‹c:{›‹v:\tt d e›‹c:}› f ‹c:\advance\x by 2› g`},
		{`\def\use#1{\csname x#1\endcsname}\def\pass#1{\other#1}\def\code#1{{\ttfamily #1}}`, `‹c:\use{a}› ‹c:\pass{b}› ‹v:\code{c}›`},
		{`\def\a{\b}\def\b{\a}\newcommand\c[1]{\c{#1}}`, `‹c:\a{x}› y`},
	} {
		if got := marked(c.preamble, unmarked(c.want)); got != c.want {
			t.Errorf("got  %s\nwant %s", got, c.want)
		}
	}
}

func TestDeepAndUnclosedInputIsClassedInOnePass(t *testing.T) {
	for _, unit := range []string{"{", `\emph{`, `\a[`, "$", `\[`, `\begin{a}`, `\cite{`, `\def\a{`, "\\iffalse\n", `\url{`, `\hskip `} {
		src := strings.Repeat(unit, 20000) + strings.Repeat("}", 20000)
		f := Parse(src)
		if regions := f.Classify(Learn(f)); regions[len(regions)-1].To != len(src) {
			t.Errorf("%s: the regions stop early", unit)
		}
	}
}
