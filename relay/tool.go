package relay

import (
	"context"
	"encoding/json"
)

// Tool is a feature as an agent reaches it.
type Tool struct {
	Name        string
	Title       string
	Description string
	// InputSchema is the JSON Schema of the arguments.
	InputSchema json.RawMessage
	// Writes says that the tool changes the project, so read-only mode refuses it.
	Writes bool
	// Call runs the tool. progress may be nil.
	Call func(ctx context.Context, arguments json.RawMessage, progress func(message string)) (ToolResult, error)
}

// ToolResult is one JSON object and the pictures that go with it.
type ToolResult struct {
	JSON   json.RawMessage
	Images []ToolImage
}

// ToolImage is an encoded picture.
type ToolImage struct {
	MIMEType string
	Data     []byte
}
