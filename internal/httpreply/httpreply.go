// Package httpreply reads what a server answers: a body of bounded size, and the wait that it asks for.
package httpreply

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"galley/internal/diag"
)

// Reply is a response that has been read.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// Get fetches an address. Its errors leave the address out, since that may hold a key.
func Get(ctx context.Context, client *http.Client, address string, header http.Header, maxBytes int64) (reply Reply, err error) {
	var response *http.Response
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err == nil {
		request.Header = header
		response, err = client.Do(request)
	}
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	reply = Reply{Status: response.StatusCode, Header: response.Header}
	if response.ContentLength <= maxBytes {
		reply.Body, err = io.ReadAll(io.LimitReader(response.Body, maxBytes+1))
	}
	if max(response.ContentLength, int64(len(reply.Body))) > maxBytes {
		err = diag.Errorf(diag.CodeTooLarge, "the reply is over the limit of %d MiB", maxBytes>>20)
	}
	return reply, err
}

// RetryAfter reads how long from now a server asks its client to wait, or gives 0.
func RetryAfter(header http.Header, now time.Time) time.Duration {
	const year = 365 * 24 * 60 * 60 // seconds; far more would overflow
	if wait, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil {
		return wait
	}
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(text, 64); err == nil {
		return time.Duration(min(seconds, year) * float64(time.Second))
	}
	if at, err := http.ParseTime(text); err == nil {
		return at.Sub(now)
	}
	return 0
}
