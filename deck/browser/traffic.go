package browser

import (
	"context"
	"encoding/json"
	"net/http"
	"sync"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"

	"galley/internal/panics"
)

// maxAnswering bounds the requests of one tab that are answered at once.
const maxAnswering = 8

// Request is something that a page wants.
type Request struct {
	URL, Method string
	// Kind is Chromium's word for it: Image, Stylesheet, Font, Script, Fetch, Media, Document.
	Kind string
	// Headers are those that the page would have sent.
	Headers map[string]string
}

// Response answers a Request. The zero Response is a failed connection.
type Response struct {
	Status  int
	Headers map[string]string
	Body    []byte
}

// Handler answers a page's requests, several at once.
type Handler func(context.Context, Request) Response

// traffic is the requests of the page that a tab holds.
type traffic struct {
	mu    sync.Mutex
	serve Handler
	// page ends when the tab moves on to another page.
	page   context.Context
	leave  context.CancelFunc
	turns  chan struct{}
	wanted string // the one address to which the tab may navigate next

	started, open int
	quiet         chan struct{} // closed when open falls to 0
}

func (f *traffic) expect(life context.Context, url string, serve Handler) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.leave != nil {
		f.leave()
	}
	f.page, f.leave = context.WithCancel(life)
	f.wanted, f.serve, f.turns = url, serve, make(chan struct{}, maxAnswering)
}

func (t *Tab) intercept(params []byte) {
	var event struct {
		RequestID    fetch.RequestID
		FrameID      cdp.FrameID
		ResourceType string
		Request      Request
	}
	if json.Unmarshal(params, &event) != nil {
		return
	}
	request := event.Request
	request.Kind = event.ResourceType

	f := &t.traffic
	f.mu.Lock()
	defer f.mu.Unlock()
	serve, page, turns := f.serve, f.page, f.turns
	if request.Kind == "Document" && event.FrameID == t.frame {
		if request.URL != f.wanted {
			serve = nil // a deck may not take the tab elsewhere
		}
		f.wanted = ""
	}
	if f.started, f.open = f.started+1, f.open+1; f.open == 1 {
		f.quiet = make(chan struct{})
	}
	go func() {
		var response Response
		if serve != nil {
			turns <- struct{}{}
			_ = panics.Catch(func() { response = serve(page, request) }) // the page sees a failed request
			<-turns
			// A frame that is refused gets an empty page, or it would never finish loading.
			if response.Status == 0 && request.Kind == "Document" && event.FrameID != t.frame {
				response = Response{Status: http.StatusOK, Headers: map[string]string{"Content-Type": "text/html"}}
			}
		}
		t.answer(event.RequestID, response)
		f.mu.Lock()
		defer f.mu.Unlock()
		if f.open--; f.open == 0 {
			close(f.quiet)
		}
	}()
}

// answer ignores failures: they mean that the page no longer wants the response.
func (t *Tab) answer(id fetch.RequestID, response Response) {
	if response.Status == 0 {
		_ = do(t.life, t.session, fetch.FailRequest, fetch.FailRequestParams{RequestID: id, ErrorReason: network.ErrorReasonAborted})
		return
	}
	params := fetch.FulfillRequestParams{RequestID: id, ResponseCode: int64(response.Status), Body: response.Body}
	for name, value := range response.Headers {
		params.ResponseHeaders = append(params.ResponseHeaders, &fetch.HeaderEntry{Name: name, Value: value})
	}
	_ = do(t.life, t.session, fetch.FulfillRequest, params)
}

// Requests counts the requests that the tab has made.
func (t *Tab) Requests() int {
	t.traffic.mu.Lock()
	defer t.traffic.mu.Unlock()
	return t.traffic.started
}

// Quiet waits until the page's requests so far have been answered.
func (t *Tab) Quiet(ctx context.Context) error {
	t.traffic.mu.Lock()
	quiet := t.traffic.quiet
	t.traffic.mu.Unlock()
	if quiet == nil {
		return nil
	}
	_, err := await(ctx, t.session, quiet)
	return err
}
