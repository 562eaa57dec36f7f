// Package literature asks Crossref, arXiv, DBLP and OpenAlex about works, and
// downloads from the open web. It sends only a query or an identifier, keeps to
// each service's rate, and tells a failure from an answer of "unknown".
package literature

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"galley/internal/diag"
	"galley/internal/httpreply"
	"galley/internal/project"
	"galley/internal/proxy"
	"galley/internal/settings"
)

// The codes of this package's errors, besides not_found.
const (
	CodeOffline        = "offline_mode"
	CodeServiceFailed  = "service_failed"
	CodeAddressRefused = "address_refused"
)

const (
	// requestLimit is the wait for one reply. Crossref's searches take up to ten seconds on a busy day.
	requestLimit = 20 * time.Second
	// maxReplyBytes holds a page of papers with 3,000 authors each.
	maxReplyBytes = 32 << 20
	// maxAttempts and firstBackoff give a busy service two more chances, after 2 and 4 seconds.
	maxAttempts  = 3
	firstBackoff = 2 * time.Second
	// maxWait is the longest pause that is sat out. A service that asks for more has failed for now.
	maxWait = 30 * time.Second
	// maxPause is when the longest quota is renewed.
	maxPause = 24 * time.Hour
	// maxRedirects is net/http's own limit.
	maxRedirects = 10
)

// service is one of the four, as one Client uses it.
type service struct {
	name, base string
	// interval is the least time between two requests.
	interval time.Duration
	search   func(c *Client, ctx context.Context, query string, offset, limit int) ([]Work, error)
	// down is the failure after which this Client asks no more.
	down error
}

// Client serves one request of one caller. Its methods may not run at the same time.
type Client struct {
	// Network and Clock may be replaced before the first use.
	Network Network
	Clock   Clock

	crossref, arXiv, dblp, openAlex *service
	email, openAlexKey              string
	proxy                           func(*http.Request) (*url.URL, error)
	// preprints are arXiv's answers so far, nil for an id that it does not know.
	preprints map[string]*Work
}

// New makes a Client from the user's own environment and settings, unless they forbid the network.
func New(caller project.Caller, s settings.Settings) (*Client, error) {
	if value := caller.Getenv("GALLEY_OFFLINE"); s.Offline || value != "" && value != "0" {
		return nil, diag.Errorf(CodeOffline, "this needs the network, which GALLEY_OFFLINE or the setting offline forbids")
	}
	base := func(variable, setting, usual string) string {
		return strings.TrimRight(cmp.Or(caller.Getenv(variable), setting, usual), "/")
	}
	return &Client{
		Network: systemNetwork(), Clock: systemClock{}, proxy: proxy.Of(caller), preprints: map[string]*Work{},
		email: cmp.Or(caller.Getenv("GALLEY_CONTACT_EMAIL"), s.ContactEmail), openAlexKey: caller.Getenv("OPENALEX_API_KEY"),
		crossref: &service{name: "Crossref", interval: time.Second, search: (*Client).searchCrossref,
			base: base("GALLEY_CROSSREF_URL", s.CrossrefURL, "https://api.crossref.org")},
		arXiv: &service{name: "arXiv", interval: 3 * time.Second, search: (*Client).searchArXiv,
			base: base("GALLEY_ARXIV_URL", s.ArXivURL, "https://export.arxiv.org")},
		dblp: &service{name: "DBLP", interval: 2 * time.Second, search: (*Client).searchDBLP,
			base: base("GALLEY_DBLP_URL", s.DBLPURL, "https://dblp.org")},
		openAlex: &service{name: "OpenAlex", interval: 100 * time.Millisecond, search: (*Client).searchOpenAlex,
			base: base("GALLEY_OPENALEX_URL", s.OpenAlexURL, "https://api.openalex.org")},
	}, nil
}

// Clock tells the time and waits.
type Clock interface {
	Now() time.Time
	Sleep(context.Context, time.Duration) error
}

type systemClock struct{}

func (systemClock) Now() time.Time { return time.Now() }

func (systemClock) Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// pace spaces all of this process's requests to one service. Whoever has sent to turn owns next.
type pace struct {
	turn chan struct{}
	next time.Time
}

type paceKey struct {
	name, base string
	clock      Clock
}

var paces sync.Map

var errUnknown = errors.New("the service does not know it")

// get asks a service, and hands its reply to decode. The error is errUnknown for a 404.
func (c *Client) get(ctx context.Context, s *service, path string, query url.Values, decode func([]byte) error) error {
	if s.down != nil {
		return s.down
	}
	shared, _ := paces.LoadOrStore(paceKey{s.name, s.base, c.Clock}, &pace{turn: make(chan struct{}, 1)})
	p := shared.(*pace)
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	address := strings.TrimSuffix(s.base+path+"?"+query.Encode(), "?")
	cause := errors.New("it asked for a pause")
	for attempt := 0; attempt < maxAttempts && p.next.Sub(c.Clock.Now()) <= maxWait; attempt++ {
		if err := c.Clock.Sleep(ctx, p.next.Sub(c.Clock.Now())); err != nil {
			return err
		}
		answer, err := c.ask(ctx, address)
		now := c.Clock.Now()
		p.next = now.Add(cmp.Or(answer.interval(), s.interval))
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			s.down = s.failure(err)
			return s.down
		case answer.busy():
			cause = fmt.Errorf("it answered %d, and is busy or out of order", answer.Status)
			p.next = now.Add(max(s.interval, firstBackoff<<attempt, min(httpreply.RetryAfter(answer.Header, now), maxPause)))
			continue
		case answer.Status == http.StatusNotFound:
			return errUnknown
		case answer.Status != http.StatusOK:
			return s.failure(fmt.Errorf("it answered %d", answer.Status))
		case decode(answer.Body) != nil:
			return s.failure(errors.New("its reply is not in the documented form"))
		}
		return nil
	}
	failure := s.failure(cause)
	failure.RetryAfterMs = p.next.Sub(c.Clock.Now()).Milliseconds()
	s.down = failure
	return failure
}

func (s *service) failure(cause error) *diag.Error {
	return diag.Errorf(CodeServiceFailed, "%s failed: %v", s.name, cause)
}

// list is get for a path that always exists, so that a 404 is no answer.
func (c *Client) list(ctx context.Context, s *service, path string, query url.Values, decode func([]byte) error) error {
	err := c.get(ctx, s, path, query, decode)
	if errors.Is(err, errUnknown) {
		return s.failure(errors.New("it answered 404"))
	}
	return err
}

// ask sends one request to a service, whose address is the user's choice and may be private.
func (c *Client) ask(ctx context.Context, address string) (reply, error) {
	agent := "Galley"
	if c.email != "" {
		agent += " (mailto:" + c.email + ")"
	}
	client := &http.Client{
		Transport: c.transport(c.Network.Dial),
		CheckRedirect: func(next *http.Request, before []*http.Request) error {
			if first := before[0].URL; len(before) >= maxRedirects || next.URL.Host != first.Host || next.URL.Scheme != first.Scheme {
				return errors.New("it redirects to another site, or without end")
			}
			return nil
		},
	}
	return c.send(ctx, client, address, agent, requestLimit, maxReplyBytes)
}

// send gives errors that leave out the address, which may hold a key.
func (c *Client) send(ctx context.Context, client *http.Client, address, agent string, limit time.Duration, maxBytes int64) (reply, error) {
	ctx, cancel := c.Network.WithTimeout(ctx, limit)
	defer cancel()
	answer, err := httpreply.Get(ctx, client, address, http.Header{"User-Agent": {agent}}, maxBytes)
	if err != nil && errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		err = diag.Errorf(diag.CodeTimeout, "there was no answer within the limit of %s", limit)
	}
	return reply(answer), err
}

// reply is read by the customs of these services.
type reply httpreply.Reply

// busy reports whether the same request may succeed later. OpenAlex throttles
// with 403, and arXiv sometimes with a 200 and two words.
func (r reply) busy() bool {
	return r.Status == http.StatusTooManyRequests || r.Status == http.StatusForbidden || r.Status >= http.StatusInternalServerError ||
		strings.HasPrefix(string(r.Body[:min(len(r.Body), 20)]), "Rate exceeded")
}

// interval is the spacing that Crossref's headers allow, or 0.
func (r reply) interval() time.Duration {
	requests, _ := strconv.Atoi(r.Header.Get("X-Rate-Limit-Limit"))
	window, _ := time.ParseDuration(r.Header.Get("X-Rate-Limit-Interval"))
	if requests <= 0 || window <= 0 {
		return 0
	}
	return min(window/time.Duration(requests), maxWait)
}
