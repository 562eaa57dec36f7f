package main

import (
	"github.com/spf13/cobra"

	"galley/relay"
	"galley/server"
)

func modelCommand(a *app) *cobra.Command {
	var purpose string
	cmd := &cobra.Command{
		Use:   "model [PROVIDER/NAME | none]",
		Short: "Show the chosen models, or choose one",
		Long:  "Show the chosen models, or save a choice in your settings file.\n--model and GALLEY_MODEL outrank the file. With no model chosen, no text leaves this machine.",
		Example: `  galley model
  galley model claude-cli/sonnet
  galley model openai/qwen3:8b --for proofread
  galley model none`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return a.reportModels(call(cmd.Context(), a, server.ModelGet, struct{}{}))
			}
			choice := args[0]
			if choice == "none" {
				choice = ""
			}
			var in server.ModelSetInput
			switch relay.Purpose(purpose) {
			case "":
				in.Model = &choice
			case relay.PurposeProofread:
				in.Proofread = &choice
			case relay.PurposeRepair:
				in.Repair = &choice
			default:
				return usageError("--for is %q; it must be proofread or repair", purpose)
			}
			return a.reportModels(call(cmd.Context(), a, server.ModelSet, in))
		},
	}
	cmd.Flags().StringVar(&purpose, "for", "", "choose for one `task` alone: proofread or repair")
	return cmd
}

func (a *app) reportModels(choices server.ModelChoices, err error) error {
	if err != nil {
		return err
	}
	return a.report(choices, func() {
		names := []string{"default", "proofread", "repair"}
		for i, model := range []*relay.Model{choices.Model, choices.Proofread, choices.Repair} {
			if model == nil {
				a.stdout.printf("%-11s none\n", names[i])
			} else {
				a.stdout.printf("%-11s %s %s\n", names[i], model.String(), a.stdout.paint(dim, "("+model.Source+")"))
			}
		}
		a.stdout.printf("\n")
		for _, provider := range choices.Providers {
			state := a.stdout.paint(green, "ready")
			if !provider.Ready {
				state = a.stdout.paint(dim, provider.Missing)
			}
			a.stdout.printf("%-11s %s\n", provider.Name, state)
		}
	})
}
