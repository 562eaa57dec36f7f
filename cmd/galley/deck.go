package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"galley/deck"
	"galley/internal/diag"
	"galley/internal/output"
	"galley/internal/stamp"
	"galley/server"
	"galley/server/op"
)

func deckCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "deck",
		Short: "Preview, check and export slide decks: Marp Markdown, Open Slide and Beamer",
		Long: `Preview, check and export slide decks.

DECK is a Markdown file in Marp's syntax, a Beamer .tex file, or an Open Slide
deck's id, folder or index.tsx. Leave it out if the project has only one.`,
		Example: `  galley deck preview talk.md --page 3 -o slide.jpg
  galley deck check talk.md
  galley deck export talk.md -o talk.pdf`,
	}
	cmd.AddCommand(deckPreviewCommand(a), deckCheckCommand(a), deckSheetCommand(a), deckExportCommand(a), deckOutlineCommand(a))
	a.natsFlag(cmd)
	return cmd
}

// openDeck fixes the project, and gives the name by which the operations know the deck.
func (a *app) openDeck(arg string) (string, error) {
	if _, err := os.Lstat(arg); err == nil || arg == "" {
		return a.openAt(arg)
	}
	if _, err := os.Stat(filepath.Join("slides", arg)); err == nil {
		return a.openAt(filepath.Join("slides", arg))
	}
	if err := a.open(); err != nil || !strings.ContainsAny(arg, "/.") {
		return arg, err // an id
	}
	path, err := absolute(arg)
	if _, outside := a.project.Resolve(path); err == nil && outside != nil {
		err = diag.Errorf(deck.CodeDeckNotFound, "there is no deck %s", arg)
	}
	return path, err
}

// reportDeck prints the findings and a summary. Errors among them make the exit code 1.
func (a *app) reportDeck(result any, findings []deck.Finding, summary string, args ...any) error {
	var list []diag.Diagnostic
	for _, finding := range findings {
		if finding.Page > 0 {
			finding.Message = fmt.Sprintf("page %d: %s", finding.Page, finding.Message)
		}
		// A hint once is enough.
		if slices.ContainsFunc(list, func(d diag.Diagnostic) bool { return d.Hint == finding.Hint }) {
			finding.Hint = ""
		}
		list = append(list, finding.Diagnostic)
	}
	return faultsIf(diag.Count(list, diag.SeverityError) > 0, a.report(result, func() {
		a.diagnostics(list)
		a.stdout.printf(summary+"\n", args...)
	}))
}

// deckPictureFormat gives the format that an output file's name asks for.
func deckPictureFormat(output string) (string, error) {
	switch extension := strings.ToLower(filepath.Ext(output)); {
	case extension == ".png":
		return "png", nil
	case extension == ".jpg" || extension == ".jpeg" || output == "-":
		return "jpeg", nil
	case output == "":
		return "", usageError("name the picture to write with -o, as in -o slide.jpg")
	}
	return "", usageError("-o %s: the name must end in .jpg or .png", output)
}

func deckPreviewCommand(a *app) *cobra.Command {
	var in server.DeckPreviewInput
	var output string
	var page, step int
	cmd := &cobra.Command{
		Use:   "preview [DECK] --page N [--step K] -o JPG|PNG",
		Short: "Capture one page at 1920x1080, and say what is wrong with it",
		Example: `  galley deck preview talk.md --page 3 -o slide.jpg
  galley deck preview talk.tex --page 3 --step 0 -o first-overlay.png
  galley deck preview q2-roadmap --line 120 -o slide.jpg`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if !cmd.Flags().Changed("line") {
				in.Page = &page
			}
			if cmd.Flags().Changed("step") {
				in.Step = &step
			}
			if in.Format, err = deckPictureFormat(output); err != nil {
				return err
			}
			if in.Deck, err = a.openDeck(firstArg(args)); err != nil {
				return err
			}
			out, err := call(cmd.Context(), a, server.DeckPreview, in)
			if err == nil {
				a.madeFrom(out.Deck)
				err = a.writeOutput(output, out.Blob("image"))
			}
			if err != nil {
				return err
			}
			steps := ""
			if out.StepCount > 0 {
				steps = fmt.Sprintf(", step %d of %d", out.Step, out.StepCount)
			}
			return a.reportDeck(out, out.Findings, "Wrote %s: page %d of %d%s.", output, out.Page, out.PageCount, steps)
		},
	}
	cmd.Flags().IntVar(&page, "page", 1, "the page, counted from 1")
	cmd.Flags().IntVar(&in.Line, "line", 0, "take the page that holds this line of the deck")
	cmd.Flags().IntVar(&step, "step", 0, "how many steps are revealed (default: all)")
	cmd.Flags().StringVarP(&output, "output", "o", "", "the picture to write, a .jpg or .png `file`")
	cmd.MarkFlagsMutuallyExclusive("page", "line")
	return cmd
}

func deckCheckCommand(a *app) *cobra.Command {
	var in server.DeckCheckInput
	var strict bool
	cmd := &cobra.Command{
		Use:   "check [DECK]",
		Short: "Find overflow, missing assets, small or faint text and script errors on every page",
		Example: `  galley deck check talk.md
  galley deck check --strict talk.md   for CI: a warning fails too`,
		Args: cobra.MaximumNArgs(1),
		RunE: opening(&in.Deck, a.openDeck, func(ctx context.Context) error {
			out, err := call(ctx, a, server.DeckCheck, in)
			if err != nil {
				return err
			}
			warned := slices.ContainsFunc(out.Findings, func(f deck.Finding) bool { return f.Severity == diag.SeverityWarning })
			return faultsIf(strict && warned,
				a.reportDeck(out, out.Findings, "%s: %s, %s.", a.shown(out.Deck), diag.Plural(out.PageCount, "page"), diag.Plural(len(out.Findings), "finding")))
		}),
	}
	cmd.Flags().BoolVar(&strict, "strict", false, "exit with 1 for warnings too")
	return cmd
}

func deckSheetCommand(a *app) *cobra.Command {
	var in server.DeckSheetInput
	var output string
	cmd := &cobra.Command{
		Use:     "sheet [DECK] -o JPG|PNG",
		Short:   "Draw all pages on one numbered contact sheet",
		Example: `  galley deck sheet talk.md -o sheet.jpg`,
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if in.Format, err = deckPictureFormat(output); err != nil {
				return err
			}
			if in.Deck, err = a.openDeck(firstArg(args)); err != nil {
				return err
			}
			out, err := call(cmd.Context(), a, server.DeckSheet, in)
			if err == nil {
				a.madeFrom(out.Deck)
				err = a.writeOutput(output, out.Blob("image"))
			}
			if err != nil {
				return err
			}
			return a.reportDeck(out, out.Findings, "Wrote %s: %s.", output, diag.Plural(out.PageCount, "page"))
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "the picture to write, a .jpg or .png `file`")
	return cmd
}

// deckExportFormat gives the format that -o and --format ask for.
func deckExportFormat(output, pictures string) (string, error) {
	info, err := os.Stat(output)
	isFolder := err == nil && info.IsDir() || strings.HasSuffix(output, "/")
	switch extension := strings.ToLower(filepath.Ext(output)); {
	case output == "" || output == "-":
		return "", usageError("name what to write with -o: a .pdf, .html or .pptx file, or a folder")
	case !isFolder && extension == ".pdf":
		return "pdf", nil
	case !isFolder && (extension == ".html" || extension == ".htm"):
		return "html", nil
	case !isFolder && extension == ".pptx":
		return "pptx", nil
	case !isFolder && extension != ".zip" && (extension != "" || err == nil):
		return "", usageError("-o %s: name a .pdf, .html or .pptx file, or for pictures a .zip file or a folder (end its name with /)", output)
	case pictures == "jpg" || pictures == "jpeg":
		return "jpeg", nil
	case pictures == "png":
		return "png", nil
	}
	return "", usageError("--format is %q; it must be jpeg or png", pictures)
}

func deckExportCommand(a *app) *cobra.Command {
	var in server.DeckExportInput
	var output, pictures string
	cmd := &cobra.Command{
		Use:   "export [DECK] -o PDF|HTML|PPTX|ZIP|DIR",
		Short: "Export a PDF, one HTML file to present from, a PowerPoint file, or pictures",
		Example: `  galley deck export talk.md -o talk.pdf
  galley deck export talk.md -o talk.html
  galley deck export talk.md -o talk.pptx
  galley deck export talk.md -o pages/ --format png`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if in.Format, err = deckExportFormat(output, pictures); err != nil {
				return err
			}
			if in.Deck, err = a.openDeck(firstArg(args)); err != nil {
				return err
			}
			in.Zip = strings.EqualFold(filepath.Ext(output), ".zip") && !stamp.Of(output).IsFolder()
			out, err := call(cmd.Context(), a, server.DeckExport, in)
			if err != nil {
				return err
			}
			inFolder := !in.Zip && (in.Format == "jpeg" || in.Format == "png")
			a.madeFrom(out.Deck)
			if err := a.writeExport(output, inFolder, out.Blobs); err != nil {
				return err
			}
			next := filepath.Join(output, deck.PictureName(out.PageCount+1, in.Format == "png"))
			if _, err := os.Stat(next); inFolder && err == nil {
				a.stderr.printf("%s and any after it are left from an earlier export.\n", next)
			}
			return a.reportDeck(out, out.Findings, "Wrote %s: %s.", output, diag.Plural(out.PageCount, "page"))
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "a .pdf, .html or .pptx file, or a .zip file or a folder for pictures")
	cmd.Flags().StringVar(&pictures, "format", "jpeg", "the pictures' format: jpeg or png")
	return cmd
}

func deckOutlineCommand(a *app) *cobra.Command {
	var in server.DeckInput
	return &cobra.Command{
		Use:     "outline [DECK]",
		Short:   "List the pages, with their titles, source lines, steps and speaker's notes",
		Example: `  galley deck outline talk.md`,
		Args:    cobra.MaximumNArgs(1),
		RunE: opening(&in.Deck, a.openDeck, func(ctx context.Context) error {
			return show(ctx, a, server.DeckOutline, in, func(out *deck.Outline) {
				for _, finding := range out.Findings {
					a.printDiagnostics(a.stderr, []diag.Diagnostic{finding.Diagnostic})
				}
				for i, page := range out.Pages {
					steps := ""
					if page.Steps > 0 {
						steps = " (" + diag.Plural(page.Steps, "step") + ")"
					}
					a.stdout.printf("%3d  %s:%d  %s%s\n", i+1, a.shown(page.File), page.Line, page.Title, steps)
					for line := range strings.Lines(page.Notes) {
						a.stdout.printf("       %s\n", a.stdout.paint(dim, strings.TrimSpace(line)))
					}
				}
			})
		}),
	}
}

// writeExport writes one file, or a folder's pictures all together.
func (a *app) writeExport(path string, inFolder bool, blobs []op.Blob) error {
	if !inFolder {
		return a.writeOutput(path, blobs[0].Data)
	}
	var files []output.File
	for _, blob := range blobs {
		files = append(files, output.File{Path: filepath.Join(path, blob.Name), Data: blob.Data})
	}
	return a.writeOutputs(files...)
}
