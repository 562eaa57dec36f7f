package browser

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/chromedp/cdproto"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/storage"
	"github.com/chromedp/cdproto/target"

	"galley/internal/panics"
)

// jpegQuality keeps small text sharp, and a photograph within about 600 KB.
const jpegQuality = 88

// Tab is one page in a process of its own. One caller uses it at a time.
type Tab struct {
	// State is the caller's, to remember what the page holds.
	State any

	session
	process *process
	context cdp.BrowserContextID
	frame   cdp.FrameID
	life    context.Context
	end     context.CancelFunc
	loaded  chan struct{}
	traffic traffic

	// The supervisor owns these.
	label    string
	uses     int
	prepared chan struct{}
}

func newTab(ctx context.Context, p *process) (_ *Tab, err error) {
	// A context of its own gives the tab its own process and storage.
	made, err := call(ctx, p.session, target.CreateBrowserContext, target.CreateBrowserContextParams{})
	if err != nil {
		return nil, err
	}
	t := &Tab{process: p, context: made.BrowserContextID, loaded: make(chan struct{}, 1), prepared: make(chan struct{})}
	close(t.prepared)
	t.life, t.end = context.WithCancel(context.WithoutCancel(ctx))
	defer func() {
		if err != nil {
			t.close()
		}
	}()
	created, err := call(ctx, p.session, target.CreateTarget, target.CreateTargetParams{
		URL: "about:blank", BrowserContextID: t.context, Width: Width, Height: Height, NewWindow: new(true),
	})
	if err != nil {
		return nil, err
	}
	attached, err := call(ctx, p.session, target.AttachToTarget, target.AttachToTargetParams{TargetID: created.TargetID, Flatten: new(true)})
	if err != nil {
		return nil, err
	}
	t.frame = cdp.FrameID(created.TargetID)
	t.session = session{connection: p.connection, id: attached.SessionID, crashed: make(chan struct{})}
	t.listen(t.id, t.handleEvent)

	size := emulation.SetDeviceMetricsOverrideParams{Width: Width, Height: Height, DeviceScaleFactor: 1}
	// WebRTC opens sockets that no request stands for.
	noWebRTC := page.AddScriptToEvaluateOnNewDocumentParams{Source: "delete window.RTCPeerConnection; delete window.webkitRTCPeerConnection"}
	setup := []func() error{
		func() error { return do(ctx, t.session, fetch.Enable, fetch.EnableParams{}) },
		func() error { return do(ctx, t.session, page.Enable, page.EnableParams{}) },
		func() error { return do(ctx, t.session, emulation.SetDeviceMetricsOverride, size) },
		func() error { return do(ctx, t.session, page.AddScriptToEvaluateOnNewDocument, noWebRTC) },
	}
	return t, panics.Each(ctx, len(setup), len(setup), func(_ context.Context, i int) error { return setup[i]() })
}

func (t *Tab) handleEvent(event *cdproto.Message) {
	switch string(event.Method) {
	case fetch.RequestPaused.Method:
		t.intercept(event.Params)
	case page.DomContentEventFired.Method:
		select {
		case t.loaded <- struct{}{}:
		default:
		}
	case "Inspector.targetCrashed", "Inspector.detached":
		if !isClosed(t.crashed) {
			close(t.crashed)
		}
	}
}

func (t *Tab) healthy() bool { return t.life.Err() == nil && !isClosed(t.crashed) && !isClosed(t.lost) }

// close ends the tab's process, even one that is stuck in a loop.
func (t *Tab) close() {
	const limit = 5 * time.Second
	t.end()
	if t.id != "" {
		t.listen(t.id, nil)
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.life), limit)
	defer cancel()
	err := do(ctx, t.process.session, target.DisposeBrowserContext, target.DisposeBrowserContextParams{BrowserContextID: t.context})
	if errors.Is(err, context.DeadlineExceeded) {
		t.process.stop() // the whole browser hangs
	}
}

// Load replaces the page with the one at url. From then on serve answers its requests.
func (t *Tab) Load(ctx context.Context, url string, serve Handler) error {
	t.traffic.expect(t.life, url, serve)
	select {
	case <-t.loaded:
	default:
	}
	arrived, err := call(ctx, t.session, page.Navigate, page.NavigateParams{URL: url})
	if err != nil {
		return err
	}
	if arrived.ErrorText != "" {
		return fmt.Errorf("loading the capture page: %s", arrived.ErrorText)
	}
	_, err = await(ctx, t.session, t.loaded)
	return err
}

// Forget removes all that the pages of an origin have stored.
func (t *Tab) Forget(ctx context.Context, origin string) error {
	return do(ctx, t.session, storage.ClearDataForOrigin, storage.ClearDataForOriginParams{Origin: origin, StorageTypes: "all"})
}

// Call runs a function of the page with arguments that travel as JSON, awaits
// it, and decodes its value into result unless that is nil.
func (t *Tab) Call(ctx context.Context, result any, function string, arguments ...any) error {
	var list strings.Builder
	encoder := json.NewEncoder(&list)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(append([]any{}, arguments...)); err != nil {
		return err
	}
	// As one string, the value crosses the protocol much faster than as a tree.
	expression := "(async () => JSON.stringify(await " + function + "(..." + list.String() + ") ?? null))()"
	out, err := call(ctx, t.session, runtime.Evaluate, runtime.EvaluateParams{Expression: expression, AwaitPromise: new(true), ReturnByValue: new(true)})
	refusal, refused := errors.AsType[*cdproto.Error](err)
	switch {
	case refused && strings.Contains(refusal.Message, "crash"):
		return ErrCrashed
	case refused:
		return &PageError{Message: "the page went away: " + refusal.Message}
	case err != nil:
		return err
	case out.ExceptionDetails != nil:
		text := out.ExceptionDetails.Text
		if thrown := out.ExceptionDetails.Exception; thrown != nil && thrown.Description != "" {
			text, _, _ = strings.Cut(thrown.Description, "\n")
		}
		return &PageError{Message: text}
	case result == nil:
		return nil
	}
	var text string
	if err := json.Unmarshal(out.Result.Value, &text); err != nil {
		return &PageError{Message: err.Error()}
	}
	if err := json.Unmarshal([]byte(text), result); err != nil {
		return &PageError{Message: err.Error()}
	}
	return nil
}

// PageError is an exception in a function given to Call.
type PageError struct{ Message string }

func (e *PageError) Error() string { return e.Message }

// Screenshot gives the tab's picture, as JPEG or PNG.
func (t *Tab) Screenshot(ctx context.Context, png bool) ([]byte, error) {
	params := page.CaptureScreenshotParams{Format: page.CaptureScreenshotFormatPng, OptimizeForSpeed: new(true)}
	if !png {
		params.Format, params.Quality = page.CaptureScreenshotFormatJpeg, new(int64(jpegQuality))
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go t.process.watchCompositor(ctx)
	shot, err := call(ctx, t.session, page.CaptureScreenshot, params)
	if err == nil && t.process.compositor.Load() == 0 {
		t.process.compositor.Store(t.process.findCompositor(ctx))
	}
	// The browser refuses when the process that draws for it has died, and the tab has not.
	if _, refused := errors.AsType[*cdproto.Error](err); refused {
		return nil, ErrCrashed
	}
	return shot.Data, err
}

// Print gives the page as a PDF, on the paper that its CSS names. Styles for
// the screen apply, so that it looks as the pictures do.
func (t *Tab) Print(ctx context.Context) ([]byte, error) {
	if err := do(ctx, t.session, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: "screen"}); err != nil {
		return nil, err
	}
	printed, err := call(ctx, t.session, page.PrintToPDF, page.PrintToPDFParams{
		PrintBackground: new(true), PreferCSSPageSize: new(true), GenerateTaggedPDF: new(false),
	})
	return printed.Data, err
}
