package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"galley/internal/diag"
	"galley/outline"
	"galley/server"
)

// titleRunes of a title leave room on a line for its page and its place.
const titleRunes = 56

func outlineCommand(a *app) *cobra.Command {
	var in server.OutlineInput
	cmd := &cobra.Command{
		Use:   "outline [ROOT]",
		Short: "List sections, floats, labels and citations, with their numbers and pages",
		Long: `List sections, floats, labels and citations, with their numbers and pages.

The document is built first if it has changed, and the project's PDF is left alone.
One that does not build still gives its structure.`,
		Example: "  galley outline\n  galley outline --part labels\n  galley outline --json | jq .bodyEnd",
		Args:    cobra.MaximumNArgs(1),
		RunE: opening(&in.Document, a.openAt, func(ctx context.Context) error {
			return show(ctx, a, server.Outline, in, func(result server.OutlineResult) { a.printOutline(result, in.Part) })
		}),
	}
	subjectFlags(cmd, &in.BuildSubject)
	cmd.Flags().StringVar(&in.Part, "part", "", "give one `list`: sections, floats, labels, citations, uncited or inputs")
	return cmd
}

func (a *app) printOutline(o server.OutlineResult, part string) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		for i := range cells {
			cells[i] = strings.ReplaceAll(oneLine(cells[i]), "\t", " ")
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	placed := func(name, detail string, at outline.Place) {
		page, source := "", ""
		if at.Page > 0 {
			page = "page " + strconv.Itoa(at.Page)
		}
		if at.File != "" {
			source = a.shown(at.File) + ":" + strconv.Itoa(at.Line)
		}
		row(diag.Shorten(name, titleRunes), detail, page, source)
	}
	var levels []int
	for _, s := range o.Sections {
		for len(levels) > 0 && levels[len(levels)-1] >= s.Level {
			levels = levels[:len(levels)-1]
		}
		placed(strings.Repeat("· ", len(levels))+strings.TrimSpace(s.Number+" "+s.Title), diag.Plural(s.Words, "word"), s.Place)
		levels = append(levels, s.Level)
	}
	if len(o.Sections) > 0 && len(o.Floats) > 0 {
		row()
	}
	for _, f := range o.Floats {
		placed(strings.TrimSpace(f.Kind+" "+f.Number)+": "+f.Caption, f.Label, f.Place)
	}
	switch part {
	case "":
		row()
		if len(o.Uncited) > 0 {
			row("Never cited: " + diag.Shorten(strings.Join(o.Uncited, ", "), 4*titleRunes))
		}
		row(outlineSummary(o))
	case "labels":
		for _, l := range o.Labels {
			placed(l.Name, cmp.Or(l.Number, "?")+", "+diag.Plural(l.Uses, "use"), l.Place)
		}
	case "citations":
		for _, c := range o.Citations {
			if c.Missing {
				c.Title = "(in no bibliography)"
			}
			row(c.Key, diag.Plural(c.Uses, "use"), c.Title)
		}
	default:
		for _, name := range append(o.Uncited, o.Inputs...) {
			row(name)
		}
	}
	_ = table.Flush() // it writes to memory
	a.stdout.printf("%s", text.String())
}

func outlineSummary(o server.OutlineResult) string {
	text := diag.Plural(o.Words, "word")
	if o.Pages > 0 {
		text = diag.Plural(o.Pages, "page") + ", " + text
	}
	if o.BodyEnd != nil {
		text += fmt.Sprintf("; the body ends %.0f%% through page %d", 100*o.BodyEnd.Fraction, o.BodyEnd.Page)
	}
	if o.BuildFailure != "" {
		text += "; no numbers or pages, since " + o.BuildFailure
	} else if o.Errors > 0 {
		text += "; the build has " + diag.Plural(o.Errors, "error")
	}
	return text + "."
}
