package main

import "github.com/spf13/cobra"

func proofreadCommands(*app) []*cobra.Command { return nil }
