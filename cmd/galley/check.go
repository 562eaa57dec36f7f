package main

import "github.com/spf13/cobra"

func checkCommands(*app) []*cobra.Command { return nil }
