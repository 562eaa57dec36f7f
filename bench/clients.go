package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// agent is an MCP client of `galley mcp`.
type agent struct {
	b       *bench
	session *mcp.ClientSession
}

func (b *bench) mcp(dir string, flags ...string) *agent {
	transport := &mcp.CommandTransport{Command: b.command(dir, b.program, append([]string{"mcp"}, flags...)...)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil).Connect(context.Background(), transport, nil)
	b.check(err)
	b.closers = append(b.closers, func() { _ = session.Close() })
	return &agent{b, session}
}

// call runs a tool, which must succeed, and returns its JSON.
func (a *agent) call(tool string, arguments any) []byte {
	result, err := a.session.CallTool(context.Background(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	a.b.check(err)
	text := result.Content[0].(*mcp.TextContent).Text
	if result.IsError {
		a.b.check(fmt.Errorf("%s: %s", tool, text))
	}
	return []byte(text)
}

// api is an HTTP client of `galley serve`.
type api struct {
	b           *bench
	base, token string
}

func (b *bench) serve(dir string, flags ...string) *api {
	cmd := b.command(dir, b.program, append([]string{"serve", "--port", "0"}, flags...)...)
	stdout, err := cmd.StdoutPipe()
	b.check(err)
	b.check(cmd.Start())
	b.closers = append(b.closers, func() {
		_ = cmd.Process.Signal(os.Interrupt)
		_ = cmd.Wait()
	})
	address, err := bufio.NewReader(stdout).ReadString('\n')
	b.check(err)
	base, token, _ := strings.Cut(strings.TrimSpace(address), "/#token=")
	return &api{b, base, token}
}

// post runs an operation, which must succeed, and returns its JSON.
func (a *api) post(operation string, input any) []byte {
	body, err := json.Marshal(input)
	a.b.check(err)
	request, err := http.NewRequest(http.MethodPost, a.base+"/api/"+operation, bytes.NewReader(body))
	a.b.check(err)
	request.Header.Set("Authorization", "Bearer "+a.token)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	a.b.check(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	a.b.check(err)
	if response.StatusCode >= http.StatusMultipleChoices {
		a.b.check(fmt.Errorf("%s: %s", operation, answer))
	}
	return answer
}
