package main

import (
	"bufio"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"galley/server"
)

// patience is long because a passing test never waits it out.
const patience = time.Minute

// account is a user with a home, a project and a resident process of their own.
type account struct {
	t            *testing.T
	program      string
	home, folder string
	env          []string
	stdin        io.Reader // of the commands that start starts
}

func newAccount(t *testing.T) *account {
	t.Parallel()
	u := &account{t: t, program: "galley", home: t.TempDir(), folder: t.TempDir()}
	u.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + u.home, "XDG_RUNTIME_DIR=" + u.home}
	t.Cleanup(func() { u.run("stop") })
	return u
}

func (u *account) command(args ...string) *exec.Cmd {
	cmd := exec.Command(u.program, args...)
	cmd.Dir, cmd.Env = u.folder, u.env
	return cmd
}

func (u *account) run(args ...string) string {
	u.t.Helper()
	out, err := u.command(args...).CombinedOutput()
	if err != nil {
		u.t.Fatalf("galley %v: %v\n%s", args, err, out)
	}
	return string(out)
}

// start runs a command until the test ends, and gives its lines of output.
func (u *account) start(args ...string) (*exec.Cmd, <-chan string) {
	u.t.Helper()
	cmd := u.command(args...)
	cmd.Stdin = u.stdin
	stdout, err := cmd.StdoutPipe()
	u.must(err)
	u.must(cmd.Start())
	u.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	lines := make(chan string, 1000)
	go func() {
		defer close(lines)
		for scanner := bufio.NewScanner(stdout); scanner.Scan(); {
			lines <- scanner.Text()
		}
	}()
	return cmd, lines
}

// await reads lines up to the first that holds want.
func (u *account) await(lines <-chan string, want string) string {
	u.t.Helper()
	var seen []string
	for deadline := time.After(patience); ; {
		select {
		case line, open := <-lines:
			if strings.Contains(line, want) {
				return line
			} else if seen = append(seen, line); open {
				continue
			}
		case <-deadline:
		}
		u.t.Fatalf("no line holds %q:\n%s", want, strings.Join(seen, "\n"))
	}
}

func (u *account) eventually(what string, holds func() bool) {
	u.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(40 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.t.Fatalf("it never came true that %s", what)
		}
	}
}

func (u *account) status() (s server.StatusResult) {
	u.t.Helper()
	u.must(json.Unmarshal([]byte(u.run("status", "--json")), &s))
	return s
}

// save replaces a file as editors do, by renaming a new one over it.
func (u *account) save(name, text string) {
	u.t.Helper()
	if !filepath.IsAbs(name) {
		name = filepath.Join(u.folder, name)
	}
	u.must(os.MkdirAll(filepath.Dir(name), 0o777))
	u.must(os.WriteFile(name+"~", []byte(text), 0o666))
	u.must(os.Rename(name+"~", name))
}

func (u *account) saveArticle(body string) {
	u.save("paper.tex", "\\documentclass{article}\n\\begin{document}\n"+body+"\n\\end{document}\n")
}

func (u *account) must(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}
