package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"galley/check"
	"galley/internal/diag"
	"galley/internal/pdf"
	"galley/server"
	"galley/server/op"
)

func checkCommand(a *app) *cobra.Command {
	var in server.CheckInput
	var htmlPath string
	var ci ciFlags
	cmd := &cobra.Command{
		Use:   "check [DIR | FIXTURE]",
		Short: "Typeset fixtures and compare them with their baselines",
		Long: `Typeset every document, .tikz figure and deck at or below DIR, with the date and
random seeds pinned, and compare each with its baseline in galley-baselines/.
A galley-check.toml beside the fixtures sets engines, masks, tolerances and
expected failures.`,
		Example: `  galley check tests --update            make or accept the baselines
  galley check tests                     exit 1 if anything changed
  galley check tests --html report.html  see before, after and overlay`,
		Args: cobra.MaximumNArgs(1),
		RunE: opening(&in.Dir, a.openAt, func(ctx context.Context) error {
			in.HTML = htmlPath != ""
			printed := map[string]bool{}
			out, err := callWith(ctx, a, server.Check, in, func(p op.Progress) {
				// In a log, the results come at the end and in a fixed order.
				var result check.Result
				if p.Kind == "fixture" && !a.json && a.stdout.terminal && json.Unmarshal(p.Data, &result) == nil {
					a.printFixture(result)
					printed[result.Name] = true
				}
			})
			if err == nil && in.HTML {
				err = a.writeOutput(htmlPath, out.Blob("html"))
			}
			if err == nil {
				err = ci.writeJUnit(a, out.JUnit)
			}
			if err != nil {
				return err
			}
			return faultsIf(out.Failed > 0, a.report(out, func() {
				for _, result := range out.Fixtures {
					if !printed[result.Name] {
						a.printFixture(result)
					}
				}
				ci.printAnnotations(a, out.Annotations)
				a.printDiagnostics(a.stderr, out.Notes)
				a.printCheckSummary(out.Report, htmlPath)
			}))
		}),
	}
	flags := cmd.Flags()
	flags.BoolVar(&in.Update, "update", false, "rewrite the baselines that changed, and delete orphaned ones")
	flags.StringVar(&htmlPath, "html", "", "write a report with pictures to this `file`")
	ci.add(cmd)
	a.natsFlag(cmd)
	return cmd
}

func (a *app) printFixture(result check.Result) {
	switch result.Status {
	case check.Failed:
		a.stdout.printf("%s %s\n", a.stdout.paint(red, "FAILED "), oneLine(result.Name))
		a.diagnostics(result.Problems)
	case check.Updated, check.Deleted:
		a.stdout.printf("%s %s\n", a.stdout.paint(yellow, string(result.Status)), oneLine(result.Name))
	case check.Passed:
	}
}

func (a *app) printCheckSummary(report check.Report, htmlPath string) {
	text, colour := fmt.Sprintf("%d passed, %d failed", report.Passed, report.Failed), green
	if report.Updated > 0 {
		text += ", " + diag.Plural(report.Updated, "baseline") + " updated"
	}
	if report.Failed > 0 {
		colour = red
	}
	a.stdout.printf("%s\n", a.stdout.paint(colour, text))
	for _, result := range report.Fixtures {
		if result.Status == check.Failed && len(result.Pages) > 0 {
			a.stdout.printf("See the changes in %s; accept them with --update.\n", cmp.Or(htmlPath, "a report made with --html FILE"))
			break
		}
	}
}

// repositoryPath names a file of the project as GitHub does: from the top of the checkout.
func (a *app) repositoryPath(file string) string {
	if top, err := filepath.EvalSymlinks(os.Getenv("GITHUB_WORKSPACE")); err == nil && filepath.IsAbs(top) {
		if rel, err := filepath.Rel(top, a.project.Abs(file)); err == nil && filepath.IsLocal(rel) {
			return rel
		}
	}
	return file
}

func diffCommand(a *app) *cobra.Command {
	var in server.DiffInput
	var htmlPath, imagePath, since string
	var masks []string
	cmd := &cobra.Command{
		Use:   "diff OLD.pdf NEW.pdf | diff --since REVISION [ROOT|DIR]",
		Short: "Compare two PDFs by their text and their pixels",
		Example: `  galley diff v1.pdf v2.pdf                      exit 1 if they differ
  galley diff v1.pdf v2.pdf --html changes.html  see before, after and overlay
  galley diff v1.pdf v2.pdf --mask 0,780,595,60  leave out the foot of each page
  galley diff --since HEAD~3                     the paper then, and as it is now`,
		Args: func(cmd *cobra.Command, args []string) error {
			if since != "" {
				return cobra.MaximumNArgs(1)(cmd, args)
			}
			return cobra.ExactArgs(2)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			in.HTML, in.Image = htmlPath != "", imagePath != ""
			for _, text := range masks {
				mask, err := parseMask(text)
				if err != nil {
					return err
				}
				in.Masks = append(in.Masks, mask)
			}
			if since == "" {
				err = a.attachCompared(&in, args)
			} else if in.Document, err = a.openAt(firstArg(args)); err == nil {
				in.Version, err = earlier(since)
			}
			if err != nil {
				return err
			}
			out, err := call(cmd.Context(), a, server.Diff, in)
			for _, file := range [][2]string{{"html", htmlPath}, {"image", imagePath}} {
				if data := out.Blob(file[0]); err == nil && data != nil {
					err = a.writeOutput(file[1], data)
				}
			}
			if err != nil {
				return err
			}
			return faultsIf(!out.Same, a.report(out, func() { a.printDifference(out.Difference) }))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&htmlPath, "html", "", "write a report with pictures to this `file`")
	flags.StringVar(&since, "since", "", "build the document as it was at this git `revision`, or in this folder, and as it is")
	flags.StringVarP(&imagePath, "output", "o", "", "write a picture of one differing page to this `PNG`")
	flags.IntVar(&in.Page, "page", 0, "the page of NEW.pdf for -o (default: the first that differs)")
	in.Shift = flags.Float64("shift", check.DefaultShift, "how far anything may move unnoticed, in `points`")
	in.Color = flags.Int("color", check.DefaultColor, "how much a colour channel may change unnoticed, out of 255")
	flags.StringArrayVar(&masks, "mask", nil, "leave out `[PAGE:]X,Y,W,H`, in points from the top left (repeatable)")
	return cmd
}

// attachCompared reads the old and the new PDF.
func (a *app) attachCompared(in *server.DiffInput, paths []string) error {
	in.Old, in.New = paths[0], paths[1]
	for i, name := range []string{"old", "new"} {
		data, err := readPDF(paths[i])
		if err != nil {
			return err
		}
		a.protect(paths[i])
		in.Attach(name, "application/pdf", data)
	}
	return nil
}

// readPDF refuses an enormous file before reading it.
func readPDF(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && info.Size() > pdf.MaxBytes {
		return nil, check.TooLarge(path)
	}
	return readInput(path, pdf.MaxBytes)
}

func parseMask(text string) (mask check.Mask, err error) {
	area := text
	if page, rest, ok := strings.Cut(text, ":"); ok {
		area = rest
		mask.Page, err = strconv.Atoi(page)
	}
	if err != nil || !parseFloats(area, ",", &mask.X, &mask.Y, &mask.W, &mask.H) {
		return mask, usageError("--mask %s: give X,Y,W,H in points, after PAGE: for one page only", text)
	}
	return mask, nil
}

func (a *app) printDifference(d check.Difference) {
	const passagesShown = 5
	a.diagnostics(d.Findings)
	for _, page := range d.Pages {
		a.stdout.printf("%s\n", oneLine(page.Title()))
		for _, w := range page.Words[:min(len(page.Words), passagesShown)] {
			a.stdout.printf("    | %s %s%s %s\n", a.stdout.paint(dim, w.Before), a.stdout.mark(red, "[-", w.Delete, "-]"),
				a.stdout.mark(green, "{+", w.Insert, "+}"), a.stdout.paint(dim, w.After))
		}
	}
	if d.Same {
		a.stdout.printf("%s\n", a.stdout.paint(green, "The PDFs are the same: "+diag.Plural(d.NewPages, "page")+"."))
		return
	}
	text := "Differences on " + diag.Plural(len(d.Pages), "page")
	if d.Renumbered > 0 {
		text += "; " + diag.Plural(d.Renumbered, "later page") + " only renumbered"
	}
	a.stdout.printf("%s\n", a.stdout.paint(red, text+"."))
}
