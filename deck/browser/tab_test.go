package browser

import (
	"errors"
	"os"
	"syscall"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/systeminfo"

	"galley/internal/project"
)

// drawnTab gives a tab that has given a picture, in a browser of its own.
func drawnTab(t *testing.T) *Tab {
	t.Helper()
	s := NewSupervisor(t.TempDir())
	t.Cleanup(s.Close)
	config, err := Configure(project.Caller{Env: os.Environ()}, "")
	if err != nil {
		t.Fatal(err)
	}
	tab, err := s.Acquire(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { s.Release(tab, "") })
	if _, err := tab.Screenshot(t.Context(), false); err != nil {
		t.Fatal(err)
	}
	return tab
}

// killChildren kills those of the browser's processes that have a type.
func killChildren(t *testing.T, p *process, kind string) {
	t.Helper()
	list, err := call(t.Context(), p.session, systeminfo.GetProcessInfo, cdp.Empty{})
	killed := false
	for _, child := range list.ProcessInfo {
		if child.Type == kind && child.ID > 0 && syscall.Kill(int(child.ID), syscall.SIGKILL) == nil {
			killed = true
		}
	}
	if !killed {
		t.Fatalf("the browser has no %s process: %v", kind, err)
	}
}

func TestARefusedScreenshotIsACrash(t *testing.T) {
	tab := drawnTab(t)
	killChildren(t, tab.process, "renderer")
	<-tab.crashed
	// A refusal may be heard before the news of a crash, or without any. This side of the tab hears no news.
	unaware := &Tab{session: session{connection: tab.connection, id: tab.id}, process: tab.process}
	if _, err := unaware.Screenshot(t.Context(), false); !errors.Is(err, ErrCrashed) {
		t.Errorf("the screenshot gives %v", err)
	}
}

func TestAScreenshotEndsAfterTheProcessThatDrawsHasDied(t *testing.T) {
	tab := drawnTab(t)
	killChildren(t, tab.process, "GPU")
	// Now and then the tab draws again by itself. Otherwise the caller must be told to take another.
	for range 2 {
		if _, err := tab.Screenshot(t.Context(), false); err != nil && !errors.Is(err, ErrCrashed) {
			t.Fatalf("the screenshot gives %v", err)
		}
	}
}
