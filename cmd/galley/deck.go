package main

import "github.com/spf13/cobra"

func deckCommands(*app) []*cobra.Command { return nil }
