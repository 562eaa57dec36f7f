package main

import (
	"bytes"
	"image/jpeg"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func TestAgentSeesSlidesAndPagesThroughFindings(t *testing.T) {
	u := newAccount(t)
	// Noise is the picture that compresses worst.
	const noise = `<svg xmlns="http://www.w3.org/2000/svg" width="1280" height="720"><filter id="n">` +
		`<feTurbulence baseFrequency="0.6"/></filter><rect width="1280" height="720" filter="url(#n)"/></svg>`
	u.must(os.WriteFile(filepath.Join(u.folder, "noise.svg"), []byte(noise), 0o666))
	u.must(os.WriteFile(filepath.Join(u.folder, "talk.md"), []byte("![bg](noise.svg)\n\n* a\n\n---\n\n"+strings.Repeat("![](gone.png)\n", 60)), 0o666))
	agent := u.connectAgent()

	result := u.useTool(agent, "preview_presentation_page", map[string]any{"deck": "talk.md", "page": 1, "step": 0, "format": "png"},
		`"pageCount":2`, `"step":0`, `"stepCount":1`, `"mimeType":"image/jpeg"`)
	if len(result.Content) != 2 || result.StructuredContent != nil {
		t.Fatalf("want one text and one image block, and nothing structured: %+v", result)
	}
	picture := result.Content[1].(*mcp.ImageContent).Data
	if size, err := jpeg.DecodeConfig(bytes.NewReader(picture)); err != nil || size.Width != 1920 || len(picture) > 700_000 {
		t.Errorf("the picture has %d bytes and is %+v: %v", len(picture), size, err)
	}

	u.useTool(agent, "check_presentation", map[string]any{"deck": "talk.md"}, `"omitted":1`, `"code":"missing_asset"`, `"page":2`)
	u.useTool(agent, "check_presentation", map[string]any{"deck": "talk.md", "offset": 50}, `"line":66`)
	u.useTool(agent, "preview_presentation_page", map[string]any{"deck": "talk.md", "page": 3}, "presentation_page_out_of_range", `"pageCount":2`)
	u.useTool(agent, "preview_presentation_page", map[string]any{"deck": "../talk.md", "page": 1}, "outside_project")
}
