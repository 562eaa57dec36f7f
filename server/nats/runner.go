package nats

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"galley/internal/diag"
	"galley/internal/lazy"
	"galley/internal/pdf"
	"galley/server/op"
)

// toolchainLife is how long the local TeX's version is believed.
const toolchainLife = time.Minute

// sender holds the Client of one NATS server, which it dials on first use.
type sender struct {
	dial   sync.Mutex
	client *Client

	mu sync.Mutex
	// shares lets the jobs that one request has under way use one listing of its project.
	shares map[*op.Call]*sharedSession
	// versions holds the local TeX's description, by PATH.
	versions map[string]texVersion
}

type texVersion struct {
	text  string
	asked time.Time
}

type sharedSession struct {
	users   int
	begin   sync.Once
	session *Session
	err     error
}

var senders = &op.Shared[*sender]{
	Key: func(c *op.Call) string { return fmt.Sprintf("%#v", Locate(c.Scope.NATS, c.Project.Getenv)) },
	Start: func(*op.Call) *sender {
		return &sender{shares: map[*op.Call]*sharedSession{}, versions: map[string]texVersion{}}
	},
	Stop: func(s *sender) {
		if s.client != nil {
			s.client.Close()
		}
	},
}

// describeToolchain names what a worker and its callers must have in common.
func describeToolchain(tex string) string { return tex + ", " + pdf.Rasteriser }

// toolchain describes the caller's own programs, or is "" if it has no TeX.
func (s *sender) toolchain(ctx context.Context, c *op.Call) string {
	path := c.Project.Getenv("PATH")
	s.mu.Lock()
	known := s.versions[path]
	s.mu.Unlock()
	if time.Since(known.asked) > toolchainLife {
		known = texVersion{readTeXVersion(context.WithoutCancel(ctx), c.Project.Caller), time.Now()}
		s.mu.Lock()
		s.versions[path] = known
		s.mu.Unlock()
	}
	if known.text == noTeX {
		return ""
	}
	return describeToolchain(known.text)
}

func (s *sender) begin(ctx context.Context, c *op.Call) (_ *Session, err error) {
	s.dial.Lock()
	if s.client == nil {
		s.client, err = Dial(Locate(c.Scope.NATS, c.Project.Getenv), filepath.Join(c.Dirs.Cache, "nats"))
	}
	s.dial.Unlock()
	if err != nil {
		return nil, err
	}
	return s.client.Begin(ctx, c.Project, s.toolchain(ctx, c))
}

// session gives the request's session, which lasts until all have called release.
func (s *sender) session(ctx context.Context, c *op.Call) (session *Session, release func(), err error) {
	s.mu.Lock()
	share := lazy.Entry(&s.shares, c, func() *sharedSession { return &sharedSession{} })
	share.users++
	s.mu.Unlock()

	share.begin.Do(func() { share.session, share.err = s.begin(ctx, c) })
	return share.session, func() {
		s.mu.Lock()
		share.users--
		last := share.users == 0
		if last {
			delete(s.shares, c)
		}
		s.mu.Unlock()
		if last && share.session != nil {
			share.session.Close()
		}
	}, share.err
}

// Run has a worker run a portable operation. It suits op.Options.Remote.
func Run(ctx context.Context, c *op.Call, request op.Request) (op.Payload, error) {
	session, release, err := senders.Get(c).session(ctx, c)
	defer release()
	if err != nil {
		return op.Payload{}, err
	}
	request.Scope.NATS, request.Scope.Model = "", "" // the URL may hold a password
	request.Scope.Caller.Env = travellingEnv(request.Scope.Caller.Env)
	request.Scope.Root = c.Project.Root
	answer, err := session.Do(ctx, encode(request), c.Catalog.Find(request.Op).Urgent, func(data []byte) {
		var p op.Progress
		if decode(data, &p) == nil {
			c.Progress(p)
		}
	})
	if err != nil {
		return op.Payload{}, err
	}
	var result result
	if err := decode(answer, &result); err != nil {
		return op.Payload{}, fmt.Errorf("reading a worker's result: %w", err)
	}
	return result.Output, diag.Decode(result.Error)
}
