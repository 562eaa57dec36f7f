package web_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"galley/server/web/webtest"
)

// post calls an operation from within the page, and gives the status and the error's code.
func post(s *site, tab *webtest.Tab, operation string, input map[string]any) string {
	return webtest.Eval[string](tab, `fetch("/api/" + %s, {
		method: "POST", headers: { Authorization: "Bearer " + %s }, body: JSON.stringify(%s),
	}).then(async (answer) => answer.status + " " + (await answer.json()).error?.code)`, operation, s.token, input)
}

func TestThePageShowsNothingWithoutItsToken(t *testing.T) {
	s := newSite(t, files{"secret-name.txt": "text"})
	s.serve()
	tab := s.visit(s.origin() + "/#token=wrong")
	tab.See(".empty", "This page needs its token")
	pasteAddress(s, tab)
	tab.See(".files .row", "secret-name.txt")
	tab.Until(`location.href === %s && document.cookie === ""`, s.origin()+"/")
}

func TestAnotherSiteCanNeitherCallNorFrameThePage(t *testing.T) {
	s := newSite(t, files{"notes.txt": threeLines})
	s.serve()
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><iframe src="%s"></iframe>`, s.address())
	}))
	defer other.Close()
	tab := s.visit(other.URL)
	outcomes := webtest.Eval[[]string](tab, `Promise.allSettled([
		fetch(%[1]s, { method: "POST", headers: { Authorization: "Bearer " + %[2]s }, body: %[3]s }),
		fetch(%[1]s, { method: "POST", mode: "no-cors", body: %[3]s }),
	]).then((all) => all.map(({ status, value }) => value?.type ?? status))`, s.origin()+"/api/editor/delete", s.token, `{"path":"notes.txt"}`)
	if outcomes[0] != "rejected" || outcomes[1] == "cors" || s.read("notes.txt") != threeLines {
		t.Errorf("the calls gave %v and left %q", outcomes, s.read("notes.txt"))
	}
	// Had the frame run, it would have stored the token under the page's origin.
	s.visit(s.origin()).See(".empty", "This page needs its token")
}

func TestPathsStayInTheProject(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside.txt")
	s := newSite(t, files{"notes.txt": threeLines, ".env": "hidden"})
	s.check(os.WriteFile(outside, []byte("outside"), 0o666))
	s.check(os.Symlink(outside, s.path("link.txt")))
	s.scope.Caller.AllowRead = []string{outside}
	tab := s.open()
	tab.See(".files .row", "notes.txt")
	tab.Gone(".files .row", ".env")
	for _, path := range []string{outside, "../outside.txt", "link.txt", ".env"} {
		for operation, input := range map[string]map[string]any{
			"read": {"path": path}, "picture": {"path": path}, "delete": {"path": path}, "index": {"root": path},
			"save": {"path": path, "text": "x", "version": ""}, "move": {"path": "notes.txt", "to": path},
		} {
			if got := post(s, tab, "editor/"+operation, input); got != "403 outside_project" {
				t.Errorf("%s of %s gave %s", operation, path, got)
			}
		}
	}
}

func TestAReadOnlyProjectIsShownAndNeverChanged(t *testing.T) {
	s := newSite(t, files{"paper.tex": article(`Heron \oops`)})
	s.scope.Caller.ReadOnly = true
	tab := s.open()
	tab.See(".sheet-words", "Heron")
	tab.See(".masthead", "read-only")
	tab.TypeAfter("Heron", "typed")
	tab.Press("Ctrl+Alt+m")
	tab.See(".notice", "read-only")
	tab.Gone(".cm-line", "typed")
	tab.Gone("button", "Fix all")
	for operation, input := range map[string]map[string]any{
		"save": {"path": "new.tex", "text": "x", "version": ""}, "move": {"path": "paper.tex", "to": "b.tex"}, "delete": {"path": "paper.tex"},
	} {
		if got := post(s, tab, "editor/"+operation, input); got != "403 read_only" {
			t.Errorf("%s gave %s", operation, got)
		}
	}
	if entries, _ := os.ReadDir(s.scope.Root); len(entries) != 1 {
		t.Errorf("the project now holds %v", entries)
	}
}

func TestTheProjectsTextStaysText(t *testing.T) {
	const markup = `<img id=planted src=x>`
	s := newSite(t, files{
		markup + ".txt": markup,
		"paper.tex": strings.Replace(article(`\section{`+markup+`} \texttt{`+markup+`} \ref{`+markup+`}
			\href{javascript:alert(1)}{bad} \href{https://example.org/}{good}`), `\begin`, `\usepackage{hyperref}\begin`, 1),
	})
	tab := s.open()
	tab.See(".files .row", markup)
	tab.See(".outline .row", markup)
	tab.See(".sheet-words", markup)
	tab.Click(".tab", "Problems")
	tab.See(".problems .row", markup)
	tab.Until(`[...document.querySelectorAll(".sheet a[target]")].map((link) => link.href).join() === "https://example.org/"`)
	tab.Until(`!document.getElementById("planted")`)
	// The browser itself refuses to turn a string into markup.
	tab.Until(`(() => { try { document.body.innerHTML = "<p>"; } catch { return true; } })()`)
}
