package relay

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"

	"galley/internal/project"
)

// maxRetries is how often the SDKs try again after a rate limit, a server's
// fault or a lost connection. They honour Retry-After.
const maxRetries = 2

type callerKey struct{}

// newTransport makes the connection pool that all callers share. Each request
// uses its own caller's proxy.
func newTransport() *http.Transport {
	return &http.Transport{
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: MaxRunning,
		IdleConnTimeout:     time.Minute,
		TLSHandshakeTimeout: 15 * time.Second,
		Proxy: func(request *http.Request) (*url.URL, error) {
			caller, _ := request.Context().Value(callerKey{}).(project.Caller)
			get := func(name string) string { return cmp.Or(caller.Getenv(name), caller.Getenv(strings.ToLower(name))) }
			config := httpproxy.Config{HTTPProxy: get("HTTP_PROXY"), HTTPSProxy: get("HTTPS_PROXY"), NoProxy: get("NO_PROXY")}
			return config.ProxyFunc()(request.URL)
		},
	}
}

func newClient(pool *http.Transport, caller project.Caller) *http.Client {
	return &http.Client{
		Transport: callerTransport{pool, caller},
		// A redirect would take the manuscript and the key to a place that the
		// user did not choose.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

type callerTransport struct {
	pool   *http.Transport
	caller project.Caller
}

func (t callerTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.pool.RoundTrip(request.WithContext(context.WithValue(request.Context(), callerKey{}, t.caller)))
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, maxReplyBytes)
	}
	return response, err
}
