package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"galley/internal/diag"
	"galley/server"
)

func buildCommand(a *app) *cobra.Command {
	var in server.BuildInput
	var out string
	var watch, verbose bool
	cmd := &cobra.Command{
		Use:   "build [ROOT|DIR]",
		Short: "Build a document, with its bibliography, index and reruns",
		Long: `Build a document, with its bibliography, index and reruns.

The PDF and its SyncTeX file go beside the root; nothing else does. A rebuild
resumes from the edit. A failed build keeps the last good PDF, and puts what TeX
recovered in NAME-recovered.pdf.`,
		Example: `  galley build
  galley build paper/main.tex -o out/paper.pdf --aux-dir out
  galley build --watch`,
		Args: cobra.MaximumNArgs(1),
		RunE: opening(&in.Document, a.openAt, func(ctx context.Context) error {
			if out == "/dev/stdout" {
				out = "-"
			}
			if err := placeOutputs(&in, out); err != nil {
				return err
			}
			if watch {
				if in.Attach {
					return usageError("--watch needs a file to write to, not %s", out)
				}
				return a.watch(ctx, in, verbose)
			}
			return a.build(ctx, in, out, verbose)
		}),
	}
	subjectFlags(cmd, &in.BuildSubject)
	cmd.Flags().StringVarP(&out, "output", "o", "", "the `PDF` to write, a folder for it, or - for standard output")
	cmd.Flags().StringVar(&in.AuxDir, "aux-dir", "", "copy the log, the .bbl and the other generated files to this `folder`")
	cmd.Flags().BoolVar(&in.Clean, "clean", false, "start without the auxiliary files of earlier builds")
	cmd.Flags().BoolVarP(&watch, "watch", "w", false, "build again whenever a file that the build read changes")
	cmd.Flags().BoolVarP(&verbose, "verbose", "v", false, "show every diagnostic in a terminal, and each pass's time and start")
	a.natsFlag(cmd)
	return cmd
}

// placeOutputs makes -o and --aux-dir absolute.
func placeOutputs(in *server.BuildInput, out string) (err error) {
	if in.AuxDir != "" {
		if in.AuxDir, err = absolute(in.AuxDir); err != nil {
			return err
		}
	}
	// Only this process can write to its own streams.
	in.Attach = out == "-" || out == "/dev/null" || strings.HasPrefix(out, "/dev/fd/")
	if in.Attach || out == "" {
		return nil
	}
	in.Output, err = absolute(out)
	if strings.HasSuffix(out, "/") {
		in.Output += "/"
	}
	return err
}

func (a *app) build(ctx context.Context, in server.BuildInput, out string, verbose bool) error {
	start := time.Now()
	result, err := call(ctx, a, server.Build, in)
	if err != nil {
		return err
	}
	if in.Attach && result.Success {
		if err := a.writeOutput(out, result.Blob("pdf")); err != nil {
			return err
		}
	} else if out == "-" && !a.json {
		a.stdout = a.stderr // whoever reads standard output expects a PDF
	}
	return faultsIf(!result.Success, a.reportBuild(result, time.Since(start), verbose))
}

func (a *app) reportBuild(result server.BuildResult, took time.Duration, verbose bool) error {
	return a.report(result, func() {
		out := a.stdout
		for _, pass := range result.Passes {
			line := pass.Tool + ": " + pass.Reason
			if verbose {
				line += fmt.Sprintf(" (%s, %d ms)", strings.TrimSpace(string(pass.Start)+" "+pass.From), pass.Ms)
			}
			a.stderr.printf("%s\n", a.stderr.paint(dim, oneLine(line)))
		}
		shown := result.Diagnostics
		if out.terminal && !verbose {
			shown = screenful(diag.Fold(shown))
		}
		a.diagnostics(shown)
		if hidden := len(result.Diagnostics) - len(shown); hidden > 0 {
			out.printf("%s\n", out.paint(dim, fmt.Sprintf("%d more with --verbose", hidden)))
		}

		tally := ""
		if n := diag.Count(result.Diagnostics, diag.SeverityWarning); n > 0 {
			tally = ", " + diag.Plural(n, "warning")
		}
		switch pdf := oneLine(a.shown(result.PDF)); {
		case result.Success && len(result.Passes) == 0:
			out.printf("%s is up to date: %s%s\n", out.paint(green, pdf), diag.Plural(result.Pages, "page"), tally)
		case result.Success:
			out.printf("Built %s in %.2f s: %s%s\n", out.paint(green, pdf), took.Seconds(), diag.Plural(result.Pages, "page"), tally)
		default:
			faults := diag.Plural(diag.Count(result.Diagnostics, diag.SeverityError), "error")
			out.printf("%s %s%s. The log is %s\n", out.paint(red, "Failed:"), faults, tally, oneLine(a.shown(result.Log)))
			if result.Recovered {
				out.printf("What TeX recovered is in %s\n", pdf)
			}
		}
	})
}

// screenDiagnostics is about what a terminal shows at once, with the source lines.
const screenDiagnostics = 10

// screenful keeps the first error from scrolling away behind a book's warnings.
func screenful(list []diag.Diagnostic) []diag.Diagnostic {
	if len(list) <= screenDiagnostics {
		return list
	}
	if diag.Count(list, diag.SeverityError) > 0 {
		list = slices.DeleteFunc(slices.Clone(list), func(d diag.Diagnostic) bool { return d.Severity != diag.SeverityError })
	} else {
		// An undefined reference matters more than a loose line.
		isBox := func(d diag.Diagnostic) bool { return d.Code == diag.OverfullBox || d.Code == diag.UnderfullBox }
		others := slices.DeleteFunc(slices.Clone(list), isBox)
		list = append(others, slices.DeleteFunc(slices.Clone(list), func(d diag.Diagnostic) bool { return !isBox(d) })...)
	}
	return list[:min(len(list), screenDiagnostics)]
}
