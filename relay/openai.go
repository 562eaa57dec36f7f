package relay

import (
	"context"
	"errors"
	"strings"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
)

// sendOpenAI uses Chat Completions with no optional field, which is what every
// compatible server understands.
func sendOpenAI(ctx context.Context, c call) (reply, error) {
	options := []option.RequestOption{
		option.WithEnvironmentProduction(),
		option.WithHTTPClient(c.client),
		option.WithMaxRetries(maxRetries),
	}
	for variable, with := range map[string]func(string) option.RequestOption{
		c.provider.address:  option.WithBaseURL,
		"OPENAI_API_KEY":    option.WithAPIKey,
		"OPENAI_ORG_ID":     option.WithOrganization,
		"OPENAI_PROJECT_ID": option.WithProject,
	} {
		if value := strings.TrimSpace(c.Caller.Getenv(variable)); value != "" {
			options = append(options, with(value))
		}
	}
	params := openai.ChatCompletionNewParams{Model: c.Model.Slug}
	if c.System != "" {
		params.Messages = append(params.Messages, openai.SystemMessage(c.System))
	}
	params.Messages = append(params.Messages, openai.UserMessage(c.Prompt))
	// NewClient would add this process's keys, address and headers to the caller's.
	service := openai.NewChatCompletionService(options...)
	completion, err := service.New(ctx, params)
	if failure, ok := errors.AsType[*openai.Error](err); ok {
		return reply{}, &rejection{status: failure.StatusCode, message: failure.Message, header: failure.Response.Header}
	}
	if err != nil {
		return reply{}, err
	}
	if len(completion.Choices) == 0 {
		return reply{}, errors.New("it holds no message")
	}
	choice := completion.Choices[0]
	answer := reply{
		text: withoutThinking(choice.Message.Content), stop: choice.FinishReason,
		inputTokens: completion.Usage.PromptTokens, outputTokens: completion.Usage.CompletionTokens,
	}
	if choice.Message.Refusal != "" {
		answer.stop = "refusal"
	}
	return answer, nil
}

// withoutThinking drops the reasoning that local models put before their
// answer, where they often rehearse the markers.
func withoutThinking(text string) string {
	if strings.HasPrefix(strings.TrimSpace(text), "<think>") {
		_, text, _ = strings.Cut(text, "</think>")
		return strings.TrimLeft(text, "\n")
	}
	return text
}
