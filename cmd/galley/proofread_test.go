package main

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"galley/relay"
	"galley/relay/relaytest"
)

// TestProofreadScripts gives each transcript a loopback model, which it has yet
// to choose, and the "tool" command of the annotation transcripts.
func TestProofreadScripts(t *testing.T) {
	params := scripts("testdata/proofread")
	params.Setup = func(env *testscript.Env) error {
		model := relaytest.New(carelessModel)
		env.Defer(model.Close)
		env.Vars = append(append(env.Vars, model.Env()...), "GALLEY_MODEL=")
		env.Values["env"] = &env.Vars
		return setUpScript(env)
	}
	params.Cmds["tool"] = annotateToolCommand
	testscript.Run(t, params)
}

// carelessModel mends two faults, and makes two of its own.
func carelessModel(c relaytest.Call) relaytest.Reply {
	passage, _ := relay.Between(c.Prompt, "passage")
	if strings.Contains(passage, "ramble") {
		return relaytest.Reply{Text: "Here are some thoughts."}
	}
	revised := strings.NewReplacer("teh", "the", "Owls is", "Owls are", `\%`, "%", "13", "18").Replace(passage)
	return relaytest.Reply{Text: "<proofread>" + revised + "</proofread><reasons>Owls is => Owls are | grammar | plural subject</reasons>"}
}
