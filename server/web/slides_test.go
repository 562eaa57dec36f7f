package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"galley/server/web/webtest"
)

func TestADeckShowsItsSlideStepsThumbnailsAndFindings(t *testing.T) {
	s := newSite(t, files{"talk.md": "---\nmarp: true\n---\n\n# Owls\n\n---\n\n# Steps\n\n* one\n* two\n\n<!-- Speak slowly -->\n\n---\n\n# Last\n"})
	tab := s.open()
	tab.See(".slide-area", "Slide 1 of 3")
	tab.Until(`document.querySelectorAll(".thumbnail img").length === 3 && find(".slide").naturalWidth === 1920`)
	tab.See(".state", "No findings")

	tab.Select("two")
	tab.See(".slide-area", "Slide 2 of 3, step 2 of 2")
	tab.See(".speaker-notes", "Speak slowly")
	whole := webtest.Eval[string](tab, `find(".slide").src`)
	tab.Click("button", "Back")
	tab.See(".slide-area", "step 1 of 2")
	tab.Until(`find(".slide").src !== %s`, whole)

	tab.Click(".thumbnail", "3")
	tab.See(".cm-activeLine", "")
	tab.See(".slide-area", "Slide 3 of 3")
	tab.TypeAfter("# Last", strings.Repeat("\n- a line", 30))
	tab.See(".thumbnail:nth-child(3)", "finding")
	tab.Click(".tab", "Problems")
	tab.See(".problems .row", "talk.md:")
}

func TestAPresentedDeckReachesNeitherTheTokenNorTheNetwork(t *testing.T) {
	var reached atomic.Int32
	listener := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer listener.Close()
	s := newSite(t, files{"slides/demo/index.tsx": fmt.Sprintf(`
		const attempt = async (action: () => unknown) => { try { await action(); return "reached"; } catch { return "refused"; } };
		if (location.pathname === "/stage") {
			Promise.all([
				attempt(() => localStorage.length),
				attempt(() => parent.document.title),
				attempt(() => fetch("/api/openapi.json", { mode: "no-cors" })),
				attempt(() => fetch(%q, { mode: "no-cors" })),
			]).then((outcomes) => parent.postMessage([location.hash, ...outcomes].join(), "*"));
		}
		export default [() => <h1>One</h1>, () => <h1>Two</h1>];
	`, listener.URL)})
	tab := s.open()
	tab.Click(".thumbnail", "2")
	tab.See(".slide-area", "Slide 2 of 2")
	webtest.Eval[bool](tab, `(addEventListener("message", ({ data }) => (window.reported ??= data)), true)`)
	tab.Click("button", "Present")
	tab.Until(`window.reported`)
	if got := webtest.Eval[string](tab, `reported`); got != "#2,refused,refused,refused,refused" || reached.Load() > 0 {
		t.Errorf("the deck reported %s, and made %d requests", got, reached.Load())
	}
	tab.Until(`document.activeElement.matches("iframe")`)
	tab.Press("Escape")
	tab.Gone("dialog", "")
}
