package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"galley/internal/diag"
	"galley/internal/stamp"
	"galley/server"
	"galley/submit"
)

func preflightCommand(a *app) *cobra.Command {
	var in server.PreflightInput
	var ci ciFlags
	cmd := &cobra.Command{
		Use:   "preflight [ROOT|DIR]",
		Short: "Check that a paper is fit to submit",
		Long: `Check that a paper is fit to submit: its build, references, length, fonts,
margins, pictures and leftover notes. Exit code 1 means that it has errors.
The table [preflight] of galley.toml holds the limits.`,
		Example: `  galley preflight
  galley preflight --max-pages 8 --anonymous
  galley preflight --junit preflight.xml`,
		Args: cobra.MaximumNArgs(1),
		RunE: opening(&in.Document, a.openAt, func(ctx context.Context) error {
			out, err := call(ctx, a, server.Preflight, in)
			if err == nil {
				err = ci.writeJUnit(a, out.JUnit)
			}
			if err != nil {
				return err
			}
			return faultsIf(!out.Ready, a.report(out, func() { a.printPreflight(&out.Report, ci) }))
		}),
	}
	subjectFlags(cmd, &in.BuildSubject)
	cmd.Flags().IntVar(&in.MaxPages, "max-pages", 0, "the most `pages` for the body, without references and appendices")
	cmd.Flags().BoolVar(&in.Anonymous, "anonymous", false, "also look for what gives the authors away")
	ci.add(cmd)
	a.natsFlag(cmd)
	return cmd
}

func (a *app) printPreflight(report *submit.Report, ci ciFlags) {
	var list []diag.Diagnostic
	for _, f := range report.Diagnostics {
		list = append(list, f.Paged())
	}
	a.diagnostics(list)
	ci.printAnnotations(a, report.Annotations)
	tally := diag.Plural(report.Pages, "page")
	if report.BodyPages > 0 {
		tally += fmt.Sprintf(" (the body has %d, and may have %d)", report.BodyPages, report.MaxPages)
	}
	if report.Errors > 0 {
		tally += ", " + diag.Plural(report.Errors, "error")
	}
	if report.Warnings > 0 {
		tally += ", " + diag.Plural(report.Warnings, "warning")
	}
	verdict := a.stdout.paint(green, "is ready")
	if !report.Ready {
		verdict = a.stdout.paint(red, "is not ready")
	}
	a.stdout.printf("%s %s: %s\n", oneLine(a.shown(report.Root)), verdict, tally)
}

func bundleCommand(a *app) *cobra.Command {
	var in server.BundleInput
	var path string
	cmd := &cobra.Command{
		Use:   "bundle [ROOT|DIR] -o FILE.tar.gz|FILE.zip",
		Short: "Pack a paper's sources for arXiv or a publisher",
		Long: `Pack the files that TeX reads, with the .bbl and the other generated lists, and
without their comments. The archive is written only if, unpacked elsewhere and
run through the engine alone, it gives the same pages.`,
		Example: `  galley bundle -o arxiv.tar.gz
  galley bundle paper/main.tex -o camera-ready.zip --bib`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if in.Format, err = submit.FormatOf(path); err != nil {
				return err
			}
			if in.Document, err = a.openAt(firstArg(args)); err != nil {
				return err
			}
			out, err := call(cmd.Context(), a, server.Bundle, in)
			if err == nil {
				err = a.writeOutput(path, out.Blob("archive"))
			}
			if err != nil {
				return err
			}
			return a.report(out, func() {
				for _, name := range out.Files {
					a.stdout.printf("%s\n", a.stdout.paint(dim, oneLine(name)))
				}
				a.diagnostics(out.Diagnostics)
				a.stdout.printf("Wrote %s: %s. Unpacked, it gives the same %s with %s alone.\n", a.stdout.paint(green, oneLine(path)),
					diag.Plural(len(out.Files), "file"), diag.Plural(out.Pages, "page"), out.Engine)
			})
		},
	}
	subjectFlags(cmd, &in.BuildSubject)
	cmd.Flags().StringVarP(&path, "output", "o", "", "the `archive` to write, a .tar.gz or a .zip")
	cmd.Flags().BoolVar(&in.Bib, "bib", false, "add the .bib and .bst files, for a publisher who runs BibTeX")
	_ = cmd.MarkFlagRequired("output") // fails only for a flag that does not exist
	return cmd
}

// earlier reads an argument as a folder if there is one of that name, and else as a git revision.
func earlier(arg string) (submit.Version, error) {
	if stamp.Of(arg).IsFolder() {
		folder, err := absolute(arg)
		return submit.Version{Folder: folder}, err
	}
	return submit.Version{Revision: arg}, nil
}

func redlineCommand(a *app) *cobra.Command {
	var in server.RedlineInput
	var path string
	cmd := &cobra.Command{
		Use:   "redline REVISION|FOLDER [ROOT|DIR] -o PDF",
		Short: "Make a PDF with the changes since an earlier version marked",
		Long: `Make a PDF in which what was deleted since a git revision, or since the copy in
another folder, is struck out in red, and what was added is blue. It needs
latexdiff. A passage whose markup does not build is marked more coarsely.`,
		Example: `  galley redline submitted -o changes.pdf
  galley redline ../first-version paper.tex -o changes.pdf`,
		Args: cobra.RangeArgs(1, 2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if in.Document, err = a.openAt(firstArg(args[1:])); err != nil {
				return err
			}
			if in.Version, err = earlier(args[0]); err != nil {
				return err
			}
			out, err := call(cmd.Context(), a, server.Redline, in)
			if err == nil {
				err = a.writeOutput(path, out.Blob("pdf"))
			}
			if err == nil {
				out.PDF, err = absolute(path)
			}
			if err != nil {
				return err
			}
			return a.report(out, func() {
				a.diagnostics(out.Diagnostics)
				a.stdout.printf("Wrote %s: %s\n", a.stdout.paint(green, oneLine(path)), diag.Plural(out.Pages, "page"))
			})
		},
	}
	subjectFlags(cmd, &in.BuildSubject)
	cmd.Flags().StringVarP(&path, "output", "o", "", "the `PDF` to write, or - for standard output")
	_ = cmd.MarkFlagRequired("output") // fails only for a flag that does not exist
	return cmd
}
