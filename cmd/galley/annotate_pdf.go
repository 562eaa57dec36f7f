package main

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"galley/annotations"
	"galley/internal/diag"
	"galley/internal/pdf"
	"galley/internal/project"
	"galley/server"
)

// sourceOfPDF lets a document be named by its PDF.
func sourceOfPDF(path string) string {
	if stem, ok := strings.CutSuffix(path, ".pdf"); ok {
		return stem + ".tex"
	}
	return path
}

func annotateImportCommand(a *app) *cobra.Command {
	var document string
	cmd := &cobra.Command{
		Use:   "import PDF",
		Short: "Turn a colleague's highlights and notes into annotations",
		Long: `Turn the highlights and notes of a PDF into annotations. The PDF may be of an earlier draft.
Comments that cannot be placed are kept, for "annotate update" to pin.
Importing a PDF again adds only what is new.`,
		Example: "  galley annotate import ~/Downloads/reviewed.pdf\n  galley annotate import reviewed.pdf --document thesis.tex",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			data, err := readInput(args[0], pdf.MaxBytes)
			if err != nil {
				return err
			}
			in := server.AnnotationsImportInput{Name: args[0]}
			in.Attach("pdf", "application/pdf", data)
			if in.Document, err = a.openAt(document); err != nil {
				return err
			}
			return show(cmd.Context(), a, server.AnnotationsImport, in, func(out annotations.Imported) {
				a.printAnnotations(out.Annotations)
				for _, miss := range out.Unplaced {
					if miss.Number > 0 {
						a.stdout.printf("%s ", a.stdout.paint(bold, fmt.Sprintf("#%d", miss.Number)))
					}
					a.stdout.printf("%s page %d: %s\n", a.stdout.paint(yellow, "not placed,"), miss.Page, oneLine(miss.Reason))
					a.printQuote(miss.Quote)
					a.printSaying(miss.Author, miss.Note)
				}
				a.stdout.printf("Imported %s; %d not placed", diag.Plural(len(out.Annotations), "annotation"), len(out.Unplaced))
				if out.Known > 0 {
					a.stdout.printf("; %d known already, with %s", out.Known, diag.Plural(out.Replies, "new answer"))
				}
				a.stdout.printf(".\n")
				if out.Foreign {
					a.stdout.printf("The PDF seems to be of another document, so its comments were not kept.\n")
				}
			})
		},
	}
	cmd.Flags().StringVar(&document, "document", "", "the root `file` that was reviewed (default: whichever has the text)")
	return cmd
}

func annotateExportCommand(a *app) *cobra.Command {
	var path, output string
	cmd := &cobra.Command{
		Use:     "export [ROOT] [-o PDF]",
		Short:   "Write a copy of the PDF with the open annotations as highlights",
		Example: "  galley annotate export\n  galley annotate export thesis.tex -o for-review.pdf",
		Args:    cobra.MaximumNArgs(1),
		RunE: opening(&path, a.openAt, func(ctx context.Context) error {
			out, err := call(ctx, a, server.AnnotationsExport, server.AnnotatedBuild{Document: sourceOfPDF(path)})
			if err != nil {
				return err
			}
			if output == "" {
				if output, err = a.defaultExportPath(out.Root); err != nil {
					return err
				}
			}
			if err := a.writeOutput(output, out.Blob("pdf")); err != nil {
				return err
			}
			result := struct {
				server.AnnotationsExportResult
				Path string `json:"pdf"`
			}{out, output}
			return a.report(result, func() {
				for _, number := range out.Unplaced {
					a.stdout.printf("%s annotation %d is not in the PDF\n", a.stdout.paint(yellow, "left out:"), number)
				}
				a.stdout.printf("Wrote %s with %s.\n", oneLine(output), diag.Plural(len(out.Shown), "annotation"))
			})
		}),
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `file` to write (default: ROOT-annotated.pdf)")
	return cmd
}

// defaultExportPath names a file beside the root that does not exist. One that
// does may hold a colleague's answers.
func (a *app) defaultExportPath(root string) (string, error) {
	if a.caller.ReadOnly {
		return "", diag.Errorf(diag.CodeReadOnly, "the project is open read-only; name a file with -o")
	}
	stem := a.shown(project.Stem(root)) + "-annotated"
	path := stem + ".pdf"
	for n := 2; ; n++ {
		if _, err := os.Lstat(path); err != nil {
			return path, nil //nolint:nilerr // The name is free, or writing will say why not.
		}
		path = fmt.Sprintf("%s-%d.pdf", stem, n)
	}
}
