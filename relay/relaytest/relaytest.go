// Package relaytest is a loopback server that stands in for a model in tests
// and benchmarks. It speaks OpenAI's Chat Completions and Anthropic's Messages,
// the latter streamed too, as the Claude Code CLI asks for it.
package relaytest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"time"
)

// Key is the dummy key in Env.
const Key = "dummy-key-for-loopback"

// Call is one request to the model.
type Call struct {
	// Provider is "openai" or "anthropic".
	Provider string
	Model    string
	System   string
	Prompt   string
	// Tools counts the tools that the request offers.
	Tools  int
	Header http.Header
}

// Reply says how to answer a Call.
type Reply struct {
	Text string
	// Cut marks the reply as cut short, and Refuse as a refusal.
	Cut, Refuse bool
	// Status, if set, answers with that HTTP error and Text as its message.
	Status int
	Delay  time.Duration
	// Hang answers nothing until the client goes away.
	Hang bool
}

// Server is a running stand-in.
type Server struct {
	URL string

	server *httptest.Server
	answer func(Call) Reply
	closed chan struct{}

	mu           sync.Mutex
	calls        []Call
	active, peak int
}

// New starts a server. answer may be called concurrently.
func New(answer func(Call) Reply) *Server {
	s := &Server{answer: answer, closed: make(chan struct{})}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, "openai") })
	routes.HandleFunc("POST /v1/messages", func(w http.ResponseWriter, r *http.Request) { s.serve(w, r, "anthropic") })
	s.server = httptest.NewServer(routes)
	s.URL = s.server.URL
	return s
}

// Close ends the server and the calls that hang.
func (s *Server) Close() {
	close(s.closed)
	s.server.Close()
}

// Env points every provider at the server, and chooses openai/test.
func (s *Server) Env() []string {
	return []string{
		"GALLEY_MODEL=openai/test",
		"OPENAI_BASE_URL=" + s.URL + "/v1", "OPENAI_API_KEY=" + Key,
		"ANTHROPIC_BASE_URL=" + s.URL, "ANTHROPIC_API_KEY=" + Key,
	}
}

// Calls lists the requests so far.
func (s *Server) Calls() []Call {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.calls)
}

// Load gives the number of calls in progress, and the most there have been at once.
func (s *Server) Load() (active, peak int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.active, s.peak
}

// content is a message's text, which both APIs give as a string or as blocks.
type content string

func (c *content) UnmarshalJSON(data []byte) error {
	var blocks []struct{ Text string }
	if json.Unmarshal(data, &blocks) != nil {
		return json.Unmarshal(data, (*string)(c))
	}
	for _, block := range blocks {
		*c += content(block.Text)
	}
	return nil
}

type object = map[string]any

func (s *Server) serve(w http.ResponseWriter, r *http.Request, provider string) {
	var body struct {
		Model    string
		System   content
		Stream   bool
		Tools    []json.RawMessage
		Messages []struct {
			Role    string
			Content content
		}
	}
	// The server notices a client that leaves only once the body is read to its end.
	data, _ := io.ReadAll(r.Body)
	if err := json.Unmarshal(data, &body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	call := Call{Provider: provider, Model: body.Model, System: string(body.System), Tools: len(body.Tools), Header: r.Header}
	for _, message := range body.Messages {
		if message.Role == "system" {
			call.System += string(message.Content)
		} else {
			call.Prompt += string(message.Content)
		}
	}
	reply, ok := s.await(r, call)
	if !ok {
		return
	}
	w.Header().Set("Content-Type", "application/json")
	var response object
	switch {
	case reply.Status != 0:
		w.Header().Set("Retry-After-Ms", "1")
		w.WriteHeader(reply.Status)
		response = object{"type": "error", "error": object{"type": "api_error", "message": reply.Text}}
	case provider == "openai":
		choice := object{"message": object{"role": "assistant", "content": reply.Text}, "finish_reason": reply.stop("stop", "length", "content_filter")}
		response = object{"id": "chat_1", "object": "chat.completion", "model": call.Model, "choices": []object{choice}}
	case body.Stream:
		streamMessage(w, call, reply)
		return
	default:
		response = message(call, reply.stop("end_turn", "max_tokens", "refusal"), object{"type": "text", "text": reply.Text})
	}
	_ = json.NewEncoder(w).Encode(response)
}

// await records a call and gets its reply. It fails if the client left first.
func (s *Server) await(r *http.Request, call Call) (Reply, bool) {
	s.mu.Lock()
	s.calls = append(s.calls, call)
	s.active++
	s.peak = max(s.peak, s.active)
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		s.active--
		s.mu.Unlock()
	}()
	reply := s.answer(call)
	ready := time.After(reply.Delay)
	if reply.Hang {
		ready = nil
	}
	select {
	case <-ready:
		return reply, true
	case <-r.Context().Done():
	case <-s.closed:
	}
	return reply, false
}

func (r Reply) stop(whole, cut, refused string) string {
	switch {
	case r.Cut:
		return cut
	case r.Refuse:
		return refused
	}
	return whole
}

func message(call Call, stop any, blocks ...object) object {
	return object{
		"id": "msg_1", "type": "message", "role": "assistant", "model": call.Model, "content": append([]object{}, blocks...), "stop_reason": stop,
		"usage": object{"input_tokens": len(strings.Fields(call.Prompt)), "output_tokens": 1},
	}
}

func streamMessage(w http.ResponseWriter, call Call, reply Reply) {
	w.Header().Set("Content-Type", "text/event-stream")
	for _, event := range []object{
		{"type": "message_start", "message": message(call, nil)},
		{"type": "content_block_start", "index": 0, "content_block": object{"type": "text", "text": ""}},
		{"type": "content_block_delta", "index": 0, "delta": object{"type": "text_delta", "text": reply.Text}},
		{"type": "content_block_stop", "index": 0},
		{"type": "message_delta", "delta": object{"stop_reason": reply.stop("end_turn", "max_tokens", "refusal")}, "usage": object{"output_tokens": 1}},
		{"type": "message_stop"},
	} {
		data, _ := json.Marshal(event)
		fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], data)
	}
}
