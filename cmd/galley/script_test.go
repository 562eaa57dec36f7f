package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"galley/relay/relaytest"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"
)

var update = flag.Bool("update", false, "rewrite the expected output in the transcripts")

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"galley": main})
}

// TestScripts runs the transcripts that need nothing of their own.
func TestScripts(t *testing.T) { testscript.Run(t, scripts("testdata/script")) }

// scripts gives each transcript in dir its own home, cache and resident process.
// $TESTDATA is the repository's testdata folder.
func scripts(dir string) testscript.Params {
	return testscript.Params{
		Dir:           dir,
		UpdateScripts: *update,
		Setup:         setUpScript,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exitsCommand,
			"field": fieldCommand,
		},
	}
}

func setUpScript(env *testscript.Env) error {
	home, err := os.MkdirTemp("", "galley-home")
	if err != nil {
		return err
	}
	testdata, err := filepath.Abs("../../testdata")
	if err != nil {
		return err
	}
	env.Setenv("HOME", home)
	env.Setenv("XDG_RUNTIME_DIR", home)
	env.Setenv("TESTDATA", testdata)
	env.Defer(func() {
		stop := exec.Command("galley", "stop")
		stop.Env = env.Vars
		_ = stop.Run() // a resident that is left ends when its socket goes
		_ = os.RemoveAll(home)
	})
	return nil
}

// exitsCommand is "exits CODE PROGRAM ARGS...".
func exitsCommand(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := err.(*exec.ExitError) //nolint:errorlint // Exec does not wrap.
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("the exit code is %d, not %s", code, args[0])
	}
}

// fieldCommand is "field PATH REGEXP". It matches the whole of one field of the
// JSON on standard output. A path is like "diagnostics.0.line", and "length" gives a
// list's length.
func fieldCommand(ts *testscript.TestScript, negated bool, args []string) {
	if len(args) != 2 {
		ts.Fatalf("usage: field PATH REGEXP")
	}
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for step := range strings.SplitSeq(args[0], ".") {
		switch container := value.(type) {
		case map[string]any:
			value = container[step]
		case []any:
			value = nil
			if i, err := strconv.Atoi(step); err == nil && i < len(container) {
				value = container[i]
			} else if step == "#" || step == "length" {
				value = len(container)
			}
		default:
			value = nil
		}
	}
	if got := fmt.Sprint(value); regexp.MustCompile("(?s)^(?:"+args[1]+")$").MatchString(got) == negated {
		ts.Fatalf("%s is %q", args[0], got)
	}
}

// runWithModel gives each transcript a loopback model, which it has yet
// to choose, and the command "tool NAME JSON [FLAG...]", which calls an agent
// tool through `galley mcp` and prints its result.
func runWithModel(t *testing.T, dir string, answer func(relaytest.Call) relaytest.Reply) {
	params := scripts(dir)
	params.Setup = func(env *testscript.Env) error {
		model := relaytest.New(answer)
		env.Defer(model.Close)
		env.Vars = append(append(env.Vars, model.Env()...), "GALLEY_MODEL=", "USER=writer")
		env.Values["env"] = &env.Vars
		return setUpScript(env)
	}
	params.Cmds["tool"] = toolCommand
	testscript.Run(t, params)
}

func toolCommand(ts *testscript.TestScript, negated bool, args []string) {
	cmd := exec.Command("galley", append([]string{"mcp"}, args[2:]...)...)
	cmd.Dir, cmd.Env = ts.MkAbs("."), *ts.Value("env").(*[]string)
	ctx := context.Background()
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(ctx, &mcp.CommandTransport{Command: cmd}, nil)
	ts.Check(err)
	defer session.Close()
	result, err := session.CallTool(ctx, &mcp.CallToolParams{Name: args[0], Arguments: json.RawMessage(args[1])})
	if err == nil {
		fmt.Fprintln(ts.Stdout(), result.Content[0].(*mcp.TextContent).Text)
	}
	if failed := err != nil || result.IsError; failed != negated {
		ts.Fatalf("the tool failed: %v (%v)", failed, err)
	}
}
