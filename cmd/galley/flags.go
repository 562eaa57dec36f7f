package main

import (
	"context"
	"errors"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"galley/server"
)

// subjectFlags gives a command that builds a document the flags that fill in subject.
func subjectFlags(cmd *cobra.Command, subject *server.BuildSubject) {
	flags := cmd.Flags()
	flags.StringVar(&subject.Engine, "engine", "", "pdflatex, xelatex, lualatex, latex, dvipdfmx, platex or uplatex (default: what the project names or needs)")
	flags.Func("timeout", "the build's time `limit`, in seconds or as in 10m (default 5m)", func(text string) error {
		if strings.Trim(text, "0123456789.") == "" {
			text += "s"
		}
		limit, err := time.ParseDuration(text)
		if err == nil && limit <= 0 {
			err = errors.New("it must be positive")
		}
		subject.TimeoutSeconds = limit.Seconds()
		return err
	})
	flags.StringVar(&subject.JobName, "jobname", "", "the `name` of the PDF and the generated files (default: the root's)")
	flags.StringVar(&subject.Pretex, "pretex", "", "TeX `code` to run before the root")
	flags.BoolVar(&subject.Alone, "alone", false, "take this very file as the root, such as a subfiles chapter")
	engines := cobra.FixedCompletions([]string{"pdflatex", "xelatex", "lualatex", "latex", "dvipdfmx", "platex", "uplatex"}, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc("engine", engines) // fails only for a flag that does not exist
	cmd.ValidArgsFunction = cobra.FixedCompletions([]string{"tex", "ltx"}, cobra.ShellCompDirectiveFilterFileExt)
}

// ciFlags ask for a verdict in the forms that CI systems read.
type ciFlags struct {
	junit  string
	github bool
}

func (f *ciFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&f.junit, "junit", "", "write JUnit XML to this `file`")
	cmd.Flags().BoolVar(&f.github, "github", os.Getenv("GITHUB_ACTIONS") == "true", "print GitHub annotations; on by itself in GitHub Actions")
}

func (f *ciFlags) writeJUnit(a *app, junit func() ([]byte, error)) error {
	if f.junit == "" {
		return nil
	}
	text, err := junit()
	if err != nil {
		return err
	}
	return a.writeOutput(f.junit, text)
}

func (f *ciFlags) printAnnotations(a *app, annotations func(path func(string) string) []string) {
	if f.github {
		for _, line := range annotations(a.repositoryPath) {
			a.stdout.workflowCommand(line)
		}
	}
}

// firstArg is a command's optional argument.
func firstArg(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// opening makes the RunE of a command that begins by fixing the project for that argument.
// The name that open gives for it goes into name.
func opening(name *string, open func(arg string) (string, error), run func(context.Context) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) (err error) {
		if *name, err = open(firstArg(args)); err != nil {
			return err
		}
		return run(cmd.Context())
	}
}

// parseNumber reads the number of a step or an annotation, with or without its "#".
func parseNumber(arg, what string) (int, error) {
	n, err := strconv.Atoi(strings.TrimPrefix(arg, "#"))
	if err != nil || n < 1 {
		return 0, usageError("%q is not the number of %s", arg, what)
	}
	return n, nil
}

// parseFloats reports whether a text is one finite number for each of into, with separator between them.
func parseFloats(text, separator string, into ...*float64) bool {
	parts := strings.Split(text, separator)
	if len(parts) != len(into) {
		return false
	}
	for i, part := range parts {
		n, err := strconv.ParseFloat(strings.TrimSpace(part), 64)
		if err != nil || math.IsNaN(n) || math.IsInf(n, 0) {
			return false
		}
		*into[i] = n
	}
	return true
}

// cutNumber takes the number off NAME:NUMBER.
func cutNumber(text string) (name string, number int, ok bool) {
	colon := strings.LastIndexByte(text, ':')
	number, err := strconv.Atoi(text[colon+1:])
	return text[:max(colon, 0)], number, colon > 0 && err == nil
}
