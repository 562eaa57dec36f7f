package main

import "github.com/spf13/cobra"

func workerCommands(*app) []*cobra.Command { return nil }
