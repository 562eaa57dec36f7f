package main

import (
	"context"
	"io"
	"os"

	"github.com/spf13/cobra"

	"galley/internal/diag"
	"galley/internal/source"
	"galley/internal/stamp"
	"galley/proofread"
	"galley/proofread/dictionary"
	"galley/server"
)

func proofreadCommand(a *app) *cobra.Command {
	var in server.ProofreadInput
	var alone, list, strict, credits bool
	var words []string
	cmd := &cobra.Command{
		Use:   "proofread [FILE]",
		Short: "Correct the prose of a document without touching its LaTeX",
		Long: "Correct the grammar, spelling and punctuation of a .tex or .md file. A root is read with all it inputs.\n" +
			"Edits that would touch maths, citations, commands or numbers are held back. In a terminal you accept or\n" +
			"reject each edit. With no model chosen, a built-in checker answers, offline. Doubts about spelling,\n" +
			"grammar and consistency are listed as flags, which are never applied.",
		Example: `  galley proofread paper.tex                   go through the edits one by one
  galley proofread paper.tex --write           take every safe edit; galley undo reverts them
  galley proofread intro.tex --lines 10-40 --polish --model anthropic/NAME
  galley proofread paper.tex --accept 2,5      take two edits by number, even if held
  galley proofread paper.tex --add-word qubit  list a word in galley-words.txt
  galley proofread paper.tex --strict          exit 1 if anything is left, for CI`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if credits {
				_, err := io.WriteString(os.Stdout, dictionary.Licenses())
				return err
			}
			if in.File, err = a.openAt(firstArg(args)); err != nil {
				return err
			}
			in.Inputs = !alone
			if len(words) > 0 {
				if _, err := call(cmd.Context(), a, server.ProofreadWords, server.ProofreadWordsInput{Add: words}); err != nil {
					return err
				}
			}
			return a.proofread(cmd.Context(), in, list || strict, strict)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&in.Lines, "lines", "", "only the lines `A-B`")
	flags.BoolVar(&in.Polish, "polish", false, "also improve flow and clarity; needs a model")
	flags.BoolVar(&in.Write, "write", false, "apply every safe edit, and no held one")
	flags.IntSliceVar(&in.Accept, "accept", nil, "apply the edits last listed with these `numbers`, held ones too")
	flags.BoolVar(&alone, "no-inputs", false, "leave out the files that a root inputs")
	flags.BoolVar(&in.Fresh, "fresh", false, "send even the paragraphs that the model has read before")
	flags.BoolVar(&list, "list", false, "list the edits and ask nothing")
	flags.BoolVar(&strict, "strict", false, "ask nothing, and exit 1 if there is a flag or an edit that was not applied")
	flags.StringSliceVar(&words, "add-word", nil, "first add these `words` to the project's "+proofread.WordList)
	flags.BoolVar(&credits, "credits", false, "print the sources and licences of the built-in dictionary")
	return cmd
}

func (a *app) proofread(ctx context.Context, in server.ProofreadInput, list, strict bool) error {
	out, err := call(ctx, a, server.Proofread, in)
	if err != nil {
		return err
	}
	asks := a.interactive() && !list && !in.Write && len(in.Accept) == 0 && !a.caller.ReadOnly
	view := a.newEditView(out.Edits, out.Held, out.Accepted)
	err = a.report(out, func() {
		a.printDiagnostics(a.stderr, out.Warnings)
		if out.Model.Provider == proofread.BuiltIn {
			a.stdout.printf("%s\n", a.stdout.paint(dim, "No model is chosen, so the built-in checker read this offline."))
		}
		if !asks || len(view.edits) == 0 {
			view.list()
		}
		view.listFlags(out.Flags)
		if !asks || len(view.edits) == 0 {
			view.summarise(out.Model.Label)
		}
		view.summariseFlags(out.Flags)
	})
	if err == nil && asks {
		err = a.decide(ctx, view, out.Versions)
	}
	return faultsIf(out.Failed > 0 || strict && len(out.Flags)+len(view.edits) > len(out.Accepted), err)
}

// decide asks about each edit, and writes those that are accepted as one step.
func (a *app) decide(ctx context.Context, view *editView, versions map[string]string) error {
	if len(view.edits) == 0 {
		return nil
	}
	chosen, err := view.ask(ctx)
	if err != nil {
		return err
	}
	if len(chosen) == 0 {
		a.stdout.printf("Nothing was changed.\n")
		return nil
	}
	if _, err := call(ctx, a, server.ProofreadApply, server.ProofreadApplyInput{Edits: chosen, Versions: versions}); err != nil {
		return err
	}
	a.stdout.printf("Applied %s. `galley undo` goes back.\n", diag.Plural(len(chosen), "edit"))
	return nil
}

func editsCommand(a *app) *cobra.Command {
	var in server.ReviewEditsInput
	var write bool
	var output string
	cmd := &cobra.Command{
		Use:   "edits OLD NEW",
		Short: "Split a revision into safe edits and edits to hold back",
		Long: "Compare a file with a revision of it, by a person or a model. The differences become word-level edits.\n" +
			"Those that would touch maths, citations, commands or numbers are held back. NEW may be - for standard input.",
		Example: `  galley edits intro.tex revised.tex               list the edits
  galley edits intro.tex revised.tex -o safe.tex   save OLD with the safe edits
  galley edits intro.tex revised.tex --write       put them into OLD; galley undo reverts them`,
		Args: cobra.ExactArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := a.readRevision(&in, args[0], args[1]); err != nil {
				return err
			}
			if write && in.File == "" {
				return usageError("--write needs OLD to be a file of the project")
			}
			out, err := call(cmd.Context(), a, server.ReviewEdits, in)
			if err != nil {
				return err
			}
			return a.deliverEdits(cmd.Context(), in, out, write, output)
		},
	}
	cmd.Flags().BoolVar(&write, "write", false, "apply the safe edits to OLD")
	cmd.Flags().IntSliceVar(&in.Accept, "accept", nil, "count the held edits with these `numbers` as safe")
	cmd.Flags().StringVarP(&output, "output", "o", "", "write OLD with the safe edits to this `file`")
	return cmd
}

// readRevision reads the two texts. An OLD that is a file also names its project.
func (a *app) readRevision(in *server.ReviewEditsInput, old, revised string) error {
	if old == "-" && revised == "-" {
		return usageError("only one of OLD and NEW can be standard input")
	}
	for _, text := range [][2]string{{"old", old}, {"new", revised}} {
		data, err := readInput(text[1], 2*proofread.MaxTextBytes)
		if err != nil {
			return err
		}
		in.Attach(text[0], "text/plain", data)
	}
	if !stamp.Of(old).IsFile() {
		return nil // a pipe has been read, and belongs to no project
	}
	path, err := a.openAt(old)
	if err != nil {
		return err
	}
	if _, outside := a.project.Resolve(path); outside == nil {
		in.File = path
	}
	return nil
}

func (a *app) deliverEdits(ctx context.Context, in server.ReviewEditsInput, out server.ReviewEditsResult, write bool, output string) error {
	old, err := source.Decode("OLD", in.Blob("old"))
	if err != nil {
		return err
	}
	chosen, err := proofread.Choose(out.Edits, out.Held, true, in.Accept)
	if err != nil {
		return err
	}
	if output != "" {
		if err := a.saveEdited(output, in.File, old, chosen); err != nil {
			return err
		}
	}
	var accepted []int
	if write && len(chosen) > 0 {
		apply := server.ProofreadApplyInput{Edits: chosen, Versions: map[string]string{chosen[0].File: old.Version}}
		if _, err := call(ctx, a, server.ProofreadApply, apply); err != nil {
			return err
		}
		for _, e := range chosen {
			accepted = append(accepted, e.ID)
		}
	}
	return a.report(out, func() {
		view := a.newEditView(out.Edits, out.Held, accepted)
		view.old = old
		view.list()
		view.summarise("")
	})
}

// saveEdited writes the edited text to another file, in the encoding of the old.
func (a *app) saveEdited(output, oldPath string, old *source.Source, edits []proofread.Suggestion) error {
	if before, err := os.Stat(oldPath); err == nil {
		if after, err := os.Stat(output); err == nil && os.SameFile(before, after) {
			return usageError("-o names OLD itself; use --write, which can be undone")
		}
	}
	change, err := proofread.Change(old, edits)
	if err != nil {
		return err
	}
	return a.writeOutput(output, change.Data)
}
