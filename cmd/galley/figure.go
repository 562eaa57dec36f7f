package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"galley/figure"
	"galley/internal/diag"
	"galley/internal/stamp"
	"galley/server"
)

func figureCommand(a *app) *cobra.Command {
	var in server.FigureInput
	var output, numbered, at string
	var preamble []string
	cmd := &cobra.Command{
		Use:   "figure FILE|-|--at FILE:LINE",
		Short: "Typeset one figure as the paper would",
		Long: `Typeset one figure with the paper's preamble, at the width of its column, and
crop it to its ink. FILE holds a figure's body, a figure environment or a whole
standalone file. With --at, it is the figure at that line of the paper, with all
that is defined there. No source file is changed.`,
		Example: `  galley figure plot.tex -o plot.png
  galley figure --at results.tex:120 -o plot.png --numbered faults.png
  galley figure plot.tex --document paper.tex --wide -o plot.pdf
  echo '\tikz \draw (0,0) circle (1);' | galley figure - --preamble '\usepackage{tikz}' -o circle.svg
  galley figure plot.tex --caption 'Growth by year.' --label fig:growth -o plot.png`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			in.Preamble = strings.Join(preamble, "\n")
			if len(args) == 0 && at == "" {
				return usageError("name the figure's file, or its place with --at FILE:LINE")
			}
			return previewFigure(cmd.Context(), a, firstArg(args), at, output, numbered, in)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&output, "output", "o", "", "write the picture to this `file`: .png, .pdf, .svg, or - for standard output")
	flags.StringVar(&numbered, "numbered", "", "if the drawing has faults, write a PNG that shows them by number to this `file`")
	flags.StringVar(&at, "at", "", "set the figure that stands at this `FILE:LINE`, or set FILE as if it stood there")
	flags.StringVar(&in.Document, "document", "", "the paper's root `file`, or a chapter (default: the project's only root)")
	flags.StringArrayVar(&preamble, "preamble", nil, "`text` to add to the paper's preamble (repeatable)")
	flags.StringVar(&in.LineWidth, "line-width", "", "set the figure at this `width`, such as 8cm (default: the paper's column)")
	flags.BoolVar(&in.Wide, "wide", false, "set the figure across both columns")
	flags.StringVar(&in.Caption, "caption", "", "with --label, print the figure environment with this `text`")
	flags.StringVar(&in.Label, "label", "", "the environment's `label`")
	flags.StringVar(&in.Placement, "placement", "", "the environment's `placement` (default t)")
	flags.StringVar(&in.Engine, "engine", "", "pdflatex, xelatex, lualatex or latex (default: the paper's)")
	flags.StringVar((*string)(&in.Format), "format", "", "png, pdf or svg (default: by the name of the output)")
	flags.Float64Var(&in.DPI, "dpi", 0, "a PNG's resolution (default 216, or less to keep within 2000 pixels)")
	a.natsFlag(cmd)
	return cmd
}

func previewFigure(ctx context.Context, a *app, file, at, output, numbered string, in server.FigureInput) (err error) {
	if in.Format == "" && output != "-" && output != "" {
		in.Format = figure.Format(strings.ToLower(strings.TrimPrefix(filepath.Ext(output), ".")))
		if in.Format != "png" && in.Format != "pdf" && in.Format != "svg" {
			return diag.Errorf(figure.CodeInvalidInput, "the output %s must end in .png, .pdf or .svg", output)
		}
	}
	if numbered != "" && cmp.Or(in.Format, "png") != "png" {
		return diag.Errorf(figure.CodeInvalidInput, "--numbered marks a PNG, and the format is %s", in.Format)
	}
	if at != "" {
		if in.Document, in.File, in.Line, err = a.openPlace(in.Document, at); err != nil {
			return err
		}
		a.madeFrom(in.File)
	}
	if file != "" {
		if err := attachFigure(a, file, &in); err != nil {
			return diag.Errorf(figure.CodeInvalidInput, "%v", err)
		}
	}
	a.nameSource("preamble", "preamble", []byte(in.Preamble))
	in.Unmarked = numbered == ""

	out, err := call(ctx, a, server.Figure, in)
	if err == nil && output != "" {
		err = a.writeOutput(output, out.Blob("image"))
	}
	if marked := out.Blob("numbered"); err == nil && marked != nil {
		err = a.writeOutput(numbered, marked)
	}
	if err != nil {
		return err
	}
	return a.report(out, func() { printFigure(a, output, out.Result) })
}

func attachFigure(a *app, file string, in *server.FigureInput) error {
	code, err := readInput(file, figure.MaxCodeBytes)
	if err == nil {
		err = placeFigure(a, file, in)
	}
	if err != nil {
		return err
	}
	a.madeFrom(in.Origin)
	in.Attach("code", "text/x-tex", code)
	if file == "-" {
		file = "code"
	}
	a.nameSource("code", file, code)
	return nil
}

// placeFigure fixes the project: the paper's if one is named, else the figure's.
func placeFigure(a *app, file string, in *server.FigureInput) (err error) {
	if file == "-" || !stamp.Of(file).IsFile() {
		file = "" // code from a pipe belongs to the working folder
	}
	if in.Origin, err = absolute(file); err != nil {
		return err
	}
	if in.Line > 0 {
		return nil
	}
	if in.Document != "" {
		in.Document, err = a.openAt(in.Document)
		return err
	}
	if err := a.open(); err != nil {
		return err
	}
	// A figure drafted elsewhere, as in /tmp, is still meant for the paper at hand.
	if _, outside := a.project.Resolve(in.Origin); outside != nil && !holdsLaTeX(a.project.Root) {
		_, err = a.openAt(file)
	}
	return err
}

// holdsLaTeX reports whether the project or the working folder has sources at its top.
func holdsLaTeX(root string) bool {
	for _, dir := range []string{root, "."} {
		entries, _ := os.ReadDir(dir) // an unreadable folder holds none
		for _, entry := range entries {
			if entry.Name() == "galley.toml" || filepath.Ext(entry.Name()) == ".tex" {
				return true
			}
		}
	}
	return false
}

func printFigure(a *app, output string, result figure.Result) {
	if result.PreambleFallback != "" {
		a.stdout.printf("%s\n", result.PreambleFallback)
	}
	var warnings []diag.Diagnostic
	for _, warning := range result.Warnings {
		if warning.Number > 0 {
			warning.Message = fmt.Sprintf("[%d] %s", warning.Number, warning.Message)
		}
		warnings = append(warnings, warning.Diagnostic)
	}
	a.diagnostics(warnings)
	if output != "" && output != "-" {
		a.stdout.printf("%s: ", output)
	}
	a.stdout.printf("%.1f x %.1fpt in a line of %.1fpt (%s, %s)\n", result.Size.WidthPt, result.Size.HeightPt, result.LineWidthPt, result.PreambleFrom, result.Engine)
	// With no paper, the preamble came from a class, and there is nothing to add to.
	if len(result.PreambleToAdd) > 0 && (filepath.Ext(result.PreambleFrom) != "" || result.PreambleFallback != "") {
		a.stdout.printf("\nAdd to the paper's preamble:\n%s\n", strings.Join(result.PreambleToAdd, "\n"))
	}
	if result.Figure != "" {
		a.stdout.printf("\n%s\n", result.Figure)
	}
}
