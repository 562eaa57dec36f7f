package literature

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"galley/internal/diag"
)

const (
	// downloadLimit lets a paper of 20 MB through a slow line.
	downloadLimit = 2 * time.Minute
	// MaxPaperBytes bounds a paper's PDF. arXiv accepts up to 50 MB.
	MaxPaperBytes = 100 << 20
)

// Network is all that a Client uses of the outside world.
type Network struct {
	Resolve     func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial        func(ctx context.Context, network, address string) (net.Conn, error)
	WithTimeout func(context.Context, time.Duration) (context.Context, context.CancelFunc)
	// Roots replace the system's certificates, if set.
	Roots *x509.CertPool
}

func systemNetwork() Network {
	return Network{Resolve: net.DefaultResolver.LookupNetIP, Dial: new(net.Dialer).DialContext, WithTimeout: context.WithTimeout}
}

func (c *Client) transport(dial func(context.Context, string, string) (net.Conn, error)) *http.Transport {
	return &http.Transport{Proxy: c.proxy, DialContext: dial, DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: c.Network.Roots}}
}

// notPublic are the ranges beyond those that netip knows as private: shared, reserved,
// and those that carry an IPv4 address inside an IPv6 one.
var notPublic = []string{
	"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4",
	"::/96", "64:ff9b:1::/48", "2001::/32", "2002::/16", "fec0::/10",
}

func isPublic(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	if bytes := address.As16(); netip.MustParsePrefix("64:ff9b::/96").Contains(address) {
		address = netip.AddrFrom4([4]byte(bytes[12:])) // how an IPv6-only network reaches IPv4
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() &&
		!slices.ContainsFunc(notPublic, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(address) })
}

// guard passes on only requests for public https addresses. Each redirect is a request of its own.
type guard struct{ *Client }

func (g guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" || request.URL.User != nil {
		return nil, diag.Errorf(CodeAddressRefused, "only https addresses without a password are downloaded")
	}
	host := request.URL.Hostname()
	literal, err := netip.ParseAddr(host)
	addresses := []netip.Addr{literal}
	if err != nil {
		if addresses, err = g.Network.Resolve(request.Context(), "ip", host); err != nil {
			return nil, err
		}
	}
	if slices.ContainsFunc(addresses, func(a netip.Addr) bool { return !isPublic(a) }) {
		return nil, diag.Errorf(CodeAddressRefused, "%s is a private address", diag.Shorten(host, quotedAddress))
	}
	if through, err := g.proxy(request); err != nil || through != nil {
		return g.transport(g.Network.Dial).RoundTrip(request)
	}
	// Dialling what was checked leaves a name no chance to resolve differently.
	return g.transport(func(ctx context.Context, network, address string) (net.Conn, error) {
		_, port, _ := net.SplitHostPort(address)
		err := errors.New("the name has no address")
		for _, checked := range addresses {
			var connection net.Conn
			if connection, err = g.Network.Dial(ctx, network, net.JoinHostPort(checked.Unmap().String(), port)); err == nil {
				return connection, nil
			}
		}
		return nil, err
	}).RoundTrip(request)
}

// quotedAddress is how many characters of an address a message shows.
const quotedAddress = 120

// download fetches an address that the user's settings did not choose.
func (c *Client) download(ctx context.Context, address string, limit time.Duration, maxBytes int64) (reply, error) {
	answer, err := c.send(ctx, &http.Client{Transport: guard{c}}, address, "Galley", limit, maxBytes)
	shown, code := diag.Shorten(address, quotedAddress), CodeServiceFailed
	if known, ok := errors.AsType[*diag.Error](err); ok {
		code = known.Code
	}
	switch {
	case ctx.Err() != nil:
		return reply{}, ctx.Err()
	case err != nil:
		return reply{}, diag.Errorf(code, "cannot download %s: %v", shown, err)
	case answer.Status == http.StatusNotFound || answer.Status == http.StatusGone:
		code = diag.CodeNotFound
	case answer.Status == http.StatusOK:
		return answer, nil
	}
	return reply{}, diag.Errorf(code, "cannot download %s: the server answered %d", shown, answer.Status)
}

// maxCopies bounds the addresses tried for one paper.
const maxCopies = 4

// Copies lists the addresses of a work's open-access PDFs, best first. Only the
// services name them: of the work itself, just the identifiers and the title count.
func (c *Client) Copies(ctx context.Context, work Work) ([]string, error) {
	var found Work
	var err error
	switch {
	case work.ArXiv != "":
		found, err = c.Lookup(ctx, IDs{ArXiv: work.ArXiv})
	case work.DOI != "":
		if found, err = c.openAlexWork(ctx, "doi:"+url.PathEscape(work.DOI)); errors.Is(err, errUnknown) {
			err = nil
		}
	}
	if len(found.PDFs) == 0 && work.Title != "" && ctx.Err() == nil {
		var searchErr error
		found, _, searchErr = c.firstMatch(ctx, work, []*service{c.arXiv, c.openAlex}, func(w Work) bool { return len(w.PDFs) > 0 && work.Same(w) })
		err = cmp.Or(searchErr, err)
	}
	if len(found.PDFs) == 0 {
		return nil, err
	}
	var copies []string
	for _, listed := range found.PDFs {
		if address, err := url.Parse(listed); err == nil && len(copies) < maxCopies {
			if address.Scheme == "http" {
				address.Scheme = "https" // the services still list many old addresses
			}
			if !slices.Contains(copies, address.String()) {
				copies = append(copies, address.String())
			}
		}
	}
	return copies, nil
}

// DownloadPaper fetches one of a work's Copies.
func (c *Client) DownloadPaper(ctx context.Context, address string) ([]byte, error) {
	answer, err := c.download(ctx, address, downloadLimit, MaxPaperBytes)
	return answer.Body, err
}
