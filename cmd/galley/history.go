package main

import "github.com/spf13/cobra"

func historyCommands(*app) []*cobra.Command { return nil }
