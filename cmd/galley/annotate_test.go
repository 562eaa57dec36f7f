package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/rogpeppe/go-internal/testscript"

	"galley/relay"
	"galley/relay/relaytest"
)

// TestAnnotateScripts gives each transcript a loopback model, which it has yet
// to choose, and the command "tool NAME JSON [FLAG...]", which calls an agent
// tool through `galley mcp` and prints its result.
func TestAnnotateScripts(t *testing.T) {
	params := scripts("testdata/annotate")
	params.Setup = func(env *testscript.Env) error {
		model := relaytest.New(annotateModel)
		env.Defer(model.Close)
		env.Vars = append(append(env.Vars, model.Env()...), "GALLEY_MODEL=", "USER=writer")
		env.Values["env"] = &env.Vars
		return setUpScript(env)
	}
	params.Cmds["tool"] = annotateToolCommand
	testscript.Run(t, params)
}

// annotateModel asks about a vague note until it is answered, and mends two faults of grammar.
func annotateModel(c relaytest.Call) relaytest.Reply {
	if strings.Contains(c.Prompt, "<note>vague") && !strings.Contains(c.Prompt, "The writer replied") {
		return relaytest.Reply{Text: "<question>Which herons?</question>"}
	}
	passage, _ := relay.Between(c.Prompt, "passage")
	revised := strings.NewReplacer("Owls is", "Owls are", "hunts", "hunt", "v=3", "v=4", "Herons", "Grey herons").Replace(passage)
	return relaytest.Reply{Text: "<revision>" + revised + "</revision><reason>As asked.</reason>"}
}

func annotateToolCommand(ts *testscript.TestScript, negated bool, args []string) {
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
