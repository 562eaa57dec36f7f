package browser

import (
	"context"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/systeminfo"

	"galley/internal/panics"
)

// One process, which Chromium calls GPU, draws for all tabs. If it dies, the browser starts
// another and tells nobody, and a page that has not changed since never gives a picture again.

// compositorPatience is how long a picture is awaited between looks at that process. Most take 50 ms.
const compositorPatience = time.Second

// findCompositor gives the id of the process that draws, or 0.
func (p *process) findCompositor(ctx context.Context) int64 {
	list, _ := call(ctx, p.session, systeminfo.GetProcessInfo, cdp.Empty{})
	for _, child := range list.ProcessInfo {
		if child.Type == "GPU" {
			return child.ID
		}
	}
	return 0
}

// watchCompositor ends the browser if, before ctx ends, it finds another compositor than drew the first picture.
func (p *process) watchCompositor(ctx context.Context) {
	defer panics.Recover(nil)
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(compositorPatience):
		}
		if first, now := p.compositor.Load(), p.findCompositor(ctx); first != 0 && now != 0 && now != first {
			p.stop()
			return
		}
	}
}
