package main

import (
	"strings"
	"testing"

	"galley/relay"
	"galley/relay/relaytest"
)

func TestProofreadScripts(t *testing.T) { runWithModel(t, "testdata/proofread", carelessModel) }

// carelessModel mends two faults, and makes two of its own.
func carelessModel(c relaytest.Call) relaytest.Reply {
	passage, _ := relay.Between(c.Prompt, "passage")
	if strings.Contains(passage, "ramble") {
		return relaytest.Reply{Text: "Here are some thoughts."}
	}
	revised := strings.NewReplacer("teh", "the", "Owls is", "Owls are", `\%`, "%", "13", "18").Replace(passage)
	return relaytest.Reply{Text: "<proofread>" + revised + "</proofread><reasons>Owls is => Owls are | grammar | plural subject</reasons>"}
}
