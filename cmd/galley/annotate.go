package main

import "github.com/spf13/cobra"

func annotateCommands(*app) []*cobra.Command { return nil }
