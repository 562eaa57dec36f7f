package deck

import (
	"context"
	_ "embed" // for the placeholder
	"errors"
	"fmt"
	"net/http"
	"time"

	"galley/deck/browser"
	"galley/internal/diag"
	"galley/internal/httpreply"
	"galley/internal/project"
	"galley/internal/proxy"
)

// remoteLimit bounds one fetch under --allow-remote, so that a host that never
// answers costs a wait and not the capture.
const remoteLimit = 8 * time.Second

// quotedAddress is how many characters of an address a finding shows.
const quotedAddress = 120

//go:embed placeholder.svg
var placeholder []byte

// serveRemote stands in for the network. The browser has none even under
// --allow-remote, when Galley fetches for it.
func (s *site) serveRemote(ctx context.Context, request browser.Request) (browser.Response, *fault) {
	failure := &fault{code: codeRemoteAsset, subject: diag.Shorten(request.URL, quotedAddress)}
	if s.project.AllowRemote {
		s.mu.Lock()
		s.volatile = true
		s.mu.Unlock()
		response, err := s.fetch(ctx, request)
		if err == nil {
			return response, nil
		}
		failure.code, failure.message = codeMissingAsset, fmt.Sprintf("%s could not be fetched: %v", failure.subject, err)
		failure.hint = "Check the address, or keep a copy in the project."
	} else {
		failure.message = failure.subject + " is remote, and is not fetched without --allow-remote"
		failure.hint = "Keep a copy in the project, or pass --allow-remote."
	}
	switch request.Kind {
	case "Image":
		failure.message += "; a placeholder is drawn"
		return respond("image/svg+xml", placeholder), failure
	case "Font", "Stylesheet":
		failure.message += "; fonts and styles fall back"
	}
	return browser.Response{}, failure
}

func (s *site) fetch(ctx context.Context, wanted browser.Request) (browser.Response, error) {
	if wanted.Method != http.MethodGet {
		return browser.Response{}, errors.New("a deck may only GET")
	}
	ctx, cancel := context.WithTimeout(ctx, s.remoteLimit)
	defer cancel()
	header := http.Header{"User-Agent": {wanted.Headers["User-Agent"]}, "Accept": {wanted.Headers["Accept"]}} // font services answer by them
	client := &http.Client{Transport: &http.Transport{Proxy: proxy.Of(s.project.Caller), DisableKeepAlives: true}}
	reply, err := httpreply.Get(ctx, client, wanted.URL, header, project.MaxSourceBytes)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return browser.Response{}, fmt.Errorf("no answer within the limit of %s", s.remoteLimit)
	case diag.Is(err, diag.CodeTooLarge):
		return browser.Response{}, fmt.Errorf("it is over the limit of %d MiB", project.MaxSourceBytes>>20)
	case err != nil:
		return browser.Response{}, err
	case reply.Status != http.StatusOK:
		return browser.Response{}, fmt.Errorf("the server answered %d", reply.Status)
	}
	return respond(reply.Header.Get("Content-Type"), reply.Body), nil
}
