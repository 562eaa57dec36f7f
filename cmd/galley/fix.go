package main

import "github.com/spf13/cobra"

func fixCommands(*app) []*cobra.Command { return nil }
