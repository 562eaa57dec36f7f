package runner

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"galley/compile/trace"
	"galley/internal/diag"
	"galley/internal/platform/sandbox"
	"galley/internal/project"
	"galley/internal/stamp"
)

// shell gives a command that may also read and write in shared.
func shell(t *testing.T, script, shared string) *Command {
	t.Helper()
	p, err := project.Open(t.TempDir(), project.Caller{})
	if err != nil {
		t.Fatal(err)
	}
	return &Command{
		Program: "/bin/sh", Args: []string{"sh", "-c", script, shared},
		Policy: sandbox.Policy{Read: sandbox.System(), Write: []string{shared}},
		View:   trace.NewSnapshot(p, &stamp.Memo[trace.Digest]{}).View(p.Root, nil, nil),
	}
}

func TestADiskThatWasFullDuringARunVoidsIt(t *testing.T) {
	runner, shared := newPortable(Options{Dir: t.TempDir()}), t.TempDir()
	defer runner.Close()
	command := shell(t, `for step in full free; do echo $step; until [ -e "$0/$step" ]; do :; done; done`, shared)
	command.Plan.Output = func(text []byte) {
		step := string(text[:len(text)-1])
		runner.scratch.minFree.Store(map[string]uint64{"full": math.MaxUint64}[step])
		if err := os.WriteFile(filepath.Join(shared, step), nil, 0o600); err != nil {
			t.Error(err)
		}
	}
	if _, err := runner.Run(t.Context(), command); !diag.Is(err, diag.CodeDiskFull) {
		t.Errorf("got %v", err)
	}
	if _, err := runner.Run(t.Context(), shell(t, "true", shared)); err != nil {
		t.Errorf("with room again: %v", err)
	}
}

func TestAWriteThatTheEngineSawFailIsNoFaultOfTheDocument(t *testing.T) {
	runner := newPortable(Options{Dir: t.TempDir()})
	defer runner.Close()
	for said, full := range map[string]bool{
		"!pdfTeX error: pdflatex: fwrite() failed":                                true,
		"./f.tex:1: error:  (file io): fflush() failed (No space left on device)": true,
		"!pdfTeX error: pdflatex (file ./a.png): reading image failed":            false,
		`l.3 In C, \oops a message such as error: a.c: fwrite() failed`:           false,
	} {
		if _, err := runner.Run(t.Context(), shell(t, `printf '%s\n' '`+said+`'; exit 1`, t.TempDir())); diag.Is(err, diag.CodeDiskFull) != full {
			t.Errorf("%s: got %v", said, err)
		}
	}
}
