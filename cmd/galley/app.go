package main

import (
	"context"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"galley/internal/output"
	"galley/internal/project"
	"galley/internal/settings"
	"galley/internal/stamp"
	"galley/server/op"
	"galley/server/resident"
)

// app is one run of the command line.
type app struct {
	// The global flags.
	json       bool
	projectDir string
	noDaemon   bool
	model      string
	nats       string
	caller     project.Caller

	// parsed is set once the command line has proved well formed.
	parsed bool
	// stdout takes results, and stderr progress and failures.
	stdout, stderr *stream
	meter          meter
	sources        map[string]*quotedFile
	// gate lets the command's outputs out.
	gate output.Gate

	project *project.Project // set by open and openAt
	// longRunning is set by a command that makes requests for as long as it runs.
	longRunning bool
	resident    resident.Client
	local       localWorkbench
}

func newApp() *app {
	a := &app{stdout: newStream(os.Stdout), stderr: newStream(os.Stderr), sources: map[string]*quotedFile{}}
	a.meter.out = a.stderr
	a.resident.Dirs = settings.Locate(os.Getenv)
	a.gate.Dirs = a.resident.Dirs
	return a
}

func (a *app) globalFlags(root *cobra.Command) {
	flags := root.PersistentFlags()
	flags.BoolVar(&a.json, "json", false, "print one JSON object")
	flags.StringVar(&a.projectDir, "project", "", "the project's `folder` (default: the nearest with galley.toml or .git)")
	flags.StringArrayVar(&a.caller.AllowRead, "allow-read", nil, "let documents read this `path` too (repeatable)")
	flags.BoolVar(&a.caller.NoSandbox, "no-sandbox", false, "run TeX unconfined; only for documents that you trust")
	flags.BoolVar(&a.caller.ShellEscape, "shell-escape", false, "let builds run any program, still confined")
	flags.BoolVar(&a.caller.AllowRemote, "allow-remote", false, "let decks fetch remote images and fonts")
	flags.BoolVar(&a.caller.ReadOnly, "read-only", false, "refuse every change to the project")
	flags.BoolVar(&a.noDaemon, "no-daemon", false, "work in this process, not in the resident one")
	flags.StringVar(&a.model, "model", "", "the model, as `provider/name`")
	_ = root.MarkPersistentFlagDirname("project") // fails only for a flag that does not exist
}

// natsFlag gives a command --nats, which sends its portable operations to workers.
func (a *app) natsFlag(cmd *cobra.Command) {
	cmd.PersistentFlags().StringVar(&a.nats, "nats", "", "send the work to the workers of the NATS server at this `URL`")
}

// open fixes the project: --project, else the one around the working folder.
func (a *app) open() (err error) {
	if a.project != nil {
		return nil
	}
	a.caller.Env = os.Environ()
	for i, path := range a.caller.AllowRead {
		if a.caller.AllowRead[i], err = filepath.Abs(path); err != nil {
			return err
		}
		if _, err := os.Stat(path); err != nil {
			return usageError("--allow-read %s: there is no such file or folder", path)
		}
	}
	if a.projectDir != "" {
		a.project, err = project.Open(a.projectDir, a.caller)
	} else {
		a.project, err = project.Find(".", a.caller)
	}
	return err
}

// openAt fixes the project for a file or folder named on the command line, and
// returns its absolute path. Without --project, one that lies outside the
// working folder's project brings its own. An empty arg stands for the working
// folder, or for the project's if the working folder is outside it.
func (a *app) openAt(arg string) (string, error) {
	if err := a.open(); err != nil {
		return "", err
	}
	path, err := absolute(arg)
	if err != nil {
		return "", err
	}
	if !utf8.ValidString(path) {
		return "", usageError("the path %q is not valid UTF-8; rename the file or folder", path)
	}
	dir := path
	if !stamp.Of(path).IsFolder() {
		dir = filepath.Dir(path)
	}
	if _, err := a.project.Resolve(path); err == nil && covers(a.project, dir) {
		return path, nil
	}
	if a.projectDir != "" {
		if arg == "" {
			return a.project.Root, nil
		}
		return path, nil // the operation refuses it, and says why
	}
	if _, err := os.Stat(dir); err != nil {
		return "", notFound(arg, err)
	}
	own, err := project.Find(dir, a.caller)
	if err != nil {
		return "", err
	}
	if !covers(own, dir) {
		// The document lies under a dot folder, which is no part of the project around it.
		if own, err = project.Open(dir, a.caller); err != nil {
			return "", err
		}
	}
	a.project = own
	return path, nil
}

// covers reports whether the files in a folder are part of a project. Those in
// a folder below the home folder are not part of the home folder's.
func covers(p *project.Project, dir string) bool {
	_, err := p.Resolve(filepath.Join(dir, "any"))
	return err == nil
}

// scope is what the flags and the environment fix for each request.
func (a *app) scope(transport op.Transport) (op.Scope, error) {
	if err := a.open(); err != nil {
		return op.Scope{}, err
	}
	return op.Scope{Root: a.project.Root, Caller: a.project.Caller, Transport: transport, Model: a.model, NATS: a.nats}, nil
}

// call runs an operation, and shows its progress in a terminal.
func call[In, Out any](ctx context.Context, a *app, operation *op.Op[In, Out], in In) (Out, error) {
	return callWith(ctx, a, operation, in, nil)
}

// show runs an operation and reports its result, which text prints unless --json is given.
func show[In, Out any](ctx context.Context, a *app, operation *op.Op[In, Out], in In, text func(Out)) error {
	out, err := call(ctx, a, operation, in)
	if err != nil {
		return err
	}
	return a.report(out, func() { text(out) })
}

// callWith is call, and hands early each value that the operation emits.
func callWith[In, Out any](ctx context.Context, a *app, operation *op.Op[In, Out], in In, early func(op.Progress)) (out Out, err error) {
	scope, err := a.scope(op.TransportCLI)
	if err != nil {
		return out, err
	}
	defer a.meter.clear()
	return operation.Send(ctx, a, scope, in, func(p op.Progress) {
		if p.Kind == "" {
			a.meter.show(p)
		} else if early != nil {
			a.meter.clear()
			early(p)
		}
	})
}
