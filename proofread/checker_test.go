package proofread

import (
	"testing"

	"galley/internal/latex"
)

func builtInEdits(text string) []Edit {
	m := newManuscript(text, Options{})
	return m.readProse(languages{}.passages(m, ""), false).check(latex.Span{To: len(text)}, nil)
}

func checked(t *testing.T, text string) string {
	t.Helper()
	corrected, err := apply(text, builtInEdits(text))
	if err != nil {
		t.Fatal(err)
	}
	return corrected
}

func TestTheCheckerMendsPlainTypos(t *testing.T) {
	for text, want := range map[string]string{
		"Teh results are seperate.":                                      "The results are separate.",
		`\section{A Seperate Proof}`:                                     `\section{A Separate Proof}`,
		"We use the the map of\nof a set.":                               "We use the map of\na set.",
		`It is a apple, an pear, a \emph{open} set.`:                     `It is an apple, a pear, an \emph{open} set.`,
		"A honest user of an unique and an European map.":                "An honest user of a unique and an European map.",
		"It is a unusual, a upper, an strong, an method, an useful map.": "It is an unusual, an upper, a strong, a method, a useful map.",
		"It holds , and so on . Then we stop,and rest.":                  "It holds, and so on. Then we stop, and rest.",
		"It is all done.The rest ,too, is done,, we think.":              "It is all done. The rest, too, is done, we think.",
		"It can cause a overflow, or a even larger loss.":                "It can cause an overflow, or an even larger loss.",
		"Its behaviour is odd behavoir.":                                 "Its behaviour is odd behaviour.",
		`Größe 😀 and \emph{node}s in teh caf\'e.`:                        `Größe 😀 and \emph{node}s in the caf\'e.`,
	} {
		if got := checked(t, text); got != want {
			t.Errorf("got  %q\nwant %q", got, want)
		}
	}
}

func TestTheCheckerLeavesWhatMayBeRight(t *testing.T) {
	for _, text := range []string{
		`We show that that map had had a unit, an hour, an mRNA, an nth root, a one-way and an $n$-type.`,
		"It is a udev rule, a umask, a ulimit, a unet, a utf file, a uart, a upnp port, an euler step and a unidimensional map.",
		"It is an sla, an led, an faq, an strace log, an scsi disk, an fread call, an sram cell and an ytterbium ion.",
		"The tools we use use Python, and what they have have been lost. A map that the user needs needs a key.",
		`Implementating it is an a example, as in \textit{yellow yellow}.`,
		`\tikzstyle{block} = [draw, text centered, teh ,width=2cm]`,
		`We study protein protein binding in \textit{Mus musculus musculus}, in log log n steps.`,
		"We need the verb it applies to to agree, and we switch it off off stage.",
		"The chlorophyll a absorption is low for the value of a obtained above, so we keep a unchanged.",
		"It is an sirna pool, as shown in . The rest is in the , too.",
		"If we use it it fails. It it to be noted that the French for it is manger du brocoli.",
		"We stop if a exceeds b, or when a overflows.",
		"Let a equal the sum, and we end by letting a approach zero.",
		"It was agreed on on Monday, built-in in part, with a and b in part a only.",
		`See $a a$, \cite{teh}, \verb|teh|, \texttt{teh}, \foo{teh}, teh.tex and a/teh/b. % teh`,
		"We thank Dr. Teh and Yee Teh for the pair (x,y) , . . . and file.Name in it.",
		"Il y a une adresse dans la liste , et nous nous levons pour les voir.",
		"Das ist die Frau, die die Adresse an der Tür und nicht an das Haus schreibt.",
	} {
		if got := checked(t, text); got != text {
			t.Errorf("got  %q\nwant %q", got, text)
		}
	}
}
