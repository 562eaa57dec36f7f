package main

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"galley/internal/diag"
	"galley/internal/output"
	"galley/internal/platform"
	"galley/internal/project"
	"galley/internal/stamp"
)

// absolute makes a path from the command line absolute, with no links among its
// folders, so that it can be compared with the project's root.
func absolute(arg string) (string, error) {
	// The folder must be resolved before it is cleaned: "link/.." is not ".".
	if !filepath.IsAbs(arg) {
		here, err := os.Getwd()
		if err != nil {
			return "", diag.Errorf(diag.CodeNotFound, "cannot find the working folder: %v", err)
		}
		arg = here + "/" + arg
	}
	dir, name := filepath.Split(arg)
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	return filepath.Join(dir, name), nil
}

// shown gives the name to print for a path that is absolute or relative to the
// project: from the working folder, so that terminals and editors can open it.
func (a *app) shown(path string) string {
	if a.project != nil {
		path = a.project.Abs(path)
	}
	here, err := absolute("")
	if err != nil {
		return path
	}
	rel, err := filepath.Rel(here, path)
	nearby := a.project != nil && project.Within(a.project.Root, here) && project.Within(a.project.Root, path)
	if err != nil || !filepath.IsLocal(rel) && !nearby {
		return path
	}
	return rel
}

func notFound(arg string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return diag.Errorf(diag.CodeNotFound, "%s does not exist", arg)
	}
	return usageError("cannot read %s: %v", arg, platform.Cause(err))
}

// readInput reads a file named on the command line, or standard input for "-".
// It stops one byte past limit, which leaves the refusal to the operation.
func readInput(arg string, limit int64) ([]byte, error) {
	ctx, stop := untilInterrupted()
	defer stop()
	return readUntil(ctx, func() ([]byte, error) { return readAtMost(arg, limit+1) })
}

// readUntil gives what read does, unless ctx ends first. A terminal or a pipe may never
// answer, and its read cannot be cancelled: it then ends with the process.
func readUntil[T any](ctx context.Context, read func() (T, error)) (none T, err error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}

func readAtMost(arg string, size int64) ([]byte, error) {
	source := os.Stdin
	if arg != "-" {
		f, err := os.Open(arg)
		if err != nil {
			return nil, notFound(arg, err)
		}
		defer f.Close()
		source = f
	}
	data, err := io.ReadAll(io.LimitReader(source, size))
	if err != nil {
		return nil, notFound(arg, err)
	}
	return data, nil
}

// madeFrom names the one source of this command's outputs, absolute or relative to
// the project. Making them again from it may replace them even if a paper reads them.
func (a *app) madeFrom(source string) { a.gate.Origin.Source = a.project.Abs(source) }

// protect keeps outputs off a file named on the command line.
func (a *app) protect(arg string) {
	if path, err := absolute(arg); err == nil {
		a.gate.Inputs = append(a.gate.Inputs, path)
	}
}

// writeOutput writes the file that -o names, and makes its folder. For "-" it
// writes to standard output, and later text goes to standard error.
func (a *app) writeOutput(path string, data []byte) error {
	if path != "-" {
		return a.writeOutputs(output.File{Path: path, Data: data})
	}
	if a.json {
		return usageError("-o - and --json both need standard output; name a file")
	}
	out := a.stdout
	a.stdout = a.stderr
	_, err := out.file.Write(data)
	return err
}

// writeOutputs passes files through the gate. Their paths are from the working folder.
func (a *app) writeOutputs(files ...output.File) error {
	if err := a.open(); err != nil {
		return err
	}
	for i, f := range files {
		// /dev/fd is a link, which must not be resolved.
		if !platform.IsStream(f.Path) {
			path, err := absolute(f.Path)
			if err != nil {
				return err
			}
			files[i].Path = path
		}
	}
	a.gate.Project = a.project
	notes, err := a.gate.Write(files...)
	a.printDiagnostics(a.stderr, notes)
	if err != nil {
		return err
	}
	for _, f := range files {
		// The gate leaves a file alone that is right, but make must see that it is fresh.
		if stamp.Of(f.Path).IsFile() {
			_ = os.Chtimes(f.Path, time.Time{}, time.Now())
		}
	}
	return nil
}
