package main

import (
	"strings"
	"testing"

	"galley/relay"
	"galley/relay/relaytest"
)

func TestAnnotateScripts(t *testing.T) { runWithModel(t, "testdata/annotate", annotateModel) }

// annotateModel asks about a vague note until it is answered, and mends two faults of grammar.
func annotateModel(c relaytest.Call) relaytest.Reply {
	if strings.Contains(c.Prompt, "<note>vague") && !strings.Contains(c.Prompt, "The writer replied") {
		return relaytest.Reply{Text: "<question>Which herons?</question>"}
	}
	passage, _ := relay.Between(c.Prompt, "passage")
	revised := strings.NewReplacer("Owls is", "Owls are", "hunts", "hunt", "v=3", "v=4", "Herons", "Grey herons").Replace(passage)
	return relaytest.Reply{Text: "<revision>" + revised + "</revision><reason>As asked.</reason>"}
}
