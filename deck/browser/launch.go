package browser

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/gofrs/flock"

	"galley/internal/diag"
	"galley/internal/platform"
	"galley/internal/platform/sandbox"
	"galley/internal/project"
)

// startLimit bounds the browser's start, which takes half a second on an idle machine.
const startLimit = 30 * time.Second

// Confinement says what keeps a page from the user's files.
type Confinement string

// The confinements, in the order in which they are tried.
const (
	OwnSandbox    Confinement = "chromium"
	GalleySandbox Confinement = "galley"
	// Unconfined is used only under --no-sandbox, when neither of the others can start.
	Unconfined Confinement = "none"
)

// Config says which browser to run, and for whom. Callers with equal Configs share one.
type Config struct {
	path                     string
	home, dataHome, timeZone string
	mayRunUnconfined         bool
}

// Configure finds the browser: the one that setting names, else the first on the caller's PATH.
func Configure(caller project.Caller, setting string) (Config, error) {
	config := Config{
		home: caller.Getenv("HOME"), dataHome: caller.Getenv("XDG_DATA_HOME"), timeZone: caller.Getenv("TZ"),
		mayRunUnconfined: caller.NoSandbox,
	}
	names := []string{"chromium-headless-shell", "chrome-headless-shell", "chromium", "chromium-browser", "google-chrome-stable", "google-chrome", "chrome",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "/Applications/Chromium.app/Contents/MacOS/Chromium"}
	if setting = cmp.Or(caller.Getenv("GALLEY_BROWSER"), setting); setting != "" {
		names = []string{setting}
	}
	for _, name := range names {
		if !filepath.IsAbs(name) {
			name = project.FindProgram(caller.Getenv("PATH"), name)
		}
		if _, err := exec.LookPath(name); err == nil && (config.path == "" || isSnap(config.path)) {
			if config.path = name; !isSnap(name) {
				break
			}
		}
	}
	if config.path != "" {
		return config, nil
	}
	if setting != "" {
		return config, diag.Errorf(diag.CodeMissingTool, "the browser %s was not found; correct GALLEY_BROWSER or `browser` in the settings file", setting)
	}
	return config, diag.Errorf(diag.CodeMissingTool,
		"Markdown and Open Slide decks need Chromium or Chrome; install chromium-headless-shell, or name a browser in GALLEY_BROWSER")
}

// isSnap reports whether a program is a snap, or Ubuntu's script that starts one. A snap
// cannot start under confinement, so any other browser is better.
func isSnap(path string) bool {
	real, _ := filepath.EvalSymlinks(path)
	if filepath.Base(real) == "snap" || strings.HasPrefix(real, "/snap/") {
		return true
	}
	const longestScript = 16 << 10
	if info, err := os.Stat(real); err != nil || info.Size() > longestScript {
		return false
	}
	script, _ := os.ReadFile(real)
	return bytes.Contains(script, []byte("/snap/bin/"))
}

func flags(profile string, confinement Confinement) []string {
	list := []string{
		"--headless", "--remote-debugging-pipe", "--user-data-dir=" + profile, "--no-startup-window",
		"--no-first-run", "--no-default-browser-check", "--disable-extensions", "--disable-breakpad", "--disable-crash-reporter",
		"--disable-dev-shm-usage", "--mute-audio", "--password-store=basic", "--use-mock-keychain", "--lang=en-US",
		// Galley answers every request itself. These close the ways round that.
		"--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server", "--disable-quic", "--no-pings",
		"--force-webrtc-ip-handling-policy=disable_non_proxied_udp", "--webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-default-apps",
		// A tab has a process to itself, and its frames stay in that process, where they are heard.
		"--disable-site-isolation-trials", "--js-flags=--max-old-space-size=1024",
		"--disable-features=IsolateSandboxedIframes,BackForwardCache,RenderDocument,PaintHolding,SpareRendererForSitePerProcess,Translate,MediaRouter",
		// The same page gives the same pixels.
		"--disable-gpu", "--hide-scrollbars", "--force-color-profile=srgb", "--disable-lcd-text",
		"--disable-threaded-animation", "--disable-partial-raster", "--disable-checker-imaging", "--blink-settings=imageAnimationPolicy=2",
		// A frame comes when it is asked for.
		"--disable-frame-rate-limit", "--disable-renderer-backgrounding", "--disable-backgrounding-occluded-windows",
		"--disable-background-timer-throttling", "--disable-ipc-flooding-protection", "--disable-hang-monitor",
	}
	if confinement != OwnSandbox {
		list = append(list, "--no-sandbox")
	}
	return list
}

// policy lets the browser read its own files and fonts. Decks reach it through the pipe.
func (c Config) policy(profile, fontCache string, confinement Confinement) sandbox.Policy {
	read := slices.Concat(sandbox.System(), platform.ProcessInfo(), []string{"/etc/chromium", "/etc/chromium.d", "/etc/debian_version"})
	if real, err := filepath.EvalSymlinks(c.path); err == nil && !(project.Caller{Env: []string{"HOME=" + c.home}}).TooWide(filepath.Dir(real)) {
		read = append(read, filepath.Dir(real))
	}
	if c.home != "" {
		dataHome := cmp.Or(c.dataHome, filepath.Join(c.home, ".local/share"))
		read = append(read, filepath.Join(c.home, ".fonts"), filepath.Join(dataHome, "fonts"))
	}
	return sandbox.Policy{Read: read, Write: []string{profile, fontCache}, LocalSockets: true, Off: confinement != GalleySandbox}
}

// process is a running browser.
type process struct {
	session
	config      Config
	confinement Confinement
	version     string
	pid         int
	// compositor is the id of the process that drew the first picture, or 0.
	compositor atomic.Int64
	// stop ends the browser, waits for it and removes its profile.
	stop func()

	// The supervisor's lock guards these.
	busy, uses int
}

// launch starts the browser under the best confinement that works.
func launch(ctx context.Context, config Config, folder string) (*process, error) {
	var candidates []Confinement
	if os.Geteuid() != 0 { // Chromium refuses to sandbox itself as root
		candidates = append(candidates, OwnSandbox)
	}
	unavailable := sandbox.Check()
	if unavailable == nil {
		candidates = append(candidates, GalleySandbox)
	}
	if config.mayRunUnconfined {
		candidates = append(candidates, Unconfined)
	}
	var failure error
	for _, confinement := range candidates {
		p, err := start(ctx, config, folder, confinement)
		if err == nil || ctx.Err() != nil {
			return p, err
		}
		failure = err
	}
	if unavailable != nil && !config.mayRunUnconfined {
		return nil, diag.Errorf(diag.CodeNoSandbox, "Chromium's own sandbox cannot start here, and there is no Landlock to confine it instead; "+
			"run as an ordinary user with user namespaces allowed, use Linux 5.13 or later, or pass --no-sandbox for decks that you trust")
	}
	return nil, diag.Errorf(CodeBrowserFailed, "%s did not start: %v; `galley doctor` says more, and GALLEY_BROWSER names another browser", config.path, failure)
}

func start(ctx context.Context, config Config, folder string, confinement Confinement) (*process, error) {
	profile, release, err := newProfile(folder)
	if err != nil {
		return nil, err
	}
	fontCache := filepath.Join(folder, "fonts")
	theirIn, ourOut, errOut := os.Pipe()
	ourIn, theirOut, errIn := os.Pipe()
	life, kill := context.WithCancel(context.WithoutCancel(ctx))
	cmd := exec.CommandContext(life, config.path, flags(profile, confinement)...)
	cmd.Dir, cmd.ExtraFiles = profile, []*os.File{theirIn, theirOut}
	cmd.Env = []string{
		"PATH=/usr/local/bin:/usr/bin:/bin", "LANG=C.UTF-8", "HOME=" + cmp.Or(config.home, profile), "XDG_DATA_HOME=" + config.dataHome,
		"XDG_CONFIG_HOME=" + profile, "XDG_CACHE_HOME=" + fontCache,
		"TMPDIR=" + platform.WorkingDir, // the profile, by a name short enough for the socket that Chrome makes there
	}
	if config.timeZone != "" {
		cmd.Env = append(cmd.Env, "TZ="+config.timeZone)
	}
	stderr := &lastBytes{}
	cmd.Stderr = stderr
	if err = errors.Join(errOut, errIn, os.MkdirAll(fontCache, 0o700)); err == nil {
		err = sandbox.Start(cmd, config.policy(profile, fontCache, confinement))
	}
	theirIn.Close()
	theirOut.Close()

	p := &process{session: session{connection: connect(ourIn, ourOut)}, config: config, confinement: confinement}
	started := err == nil
	p.stop = sync.OnceFunc(func() {
		if kill(); started {
			_ = sandbox.Wait(cmd) // it reports the signal that was just sent
		}
		_ = p.pipe.Close()
		<-p.lost
		release()
	})
	if started {
		ctx, cancel := context.WithTimeout(ctx, startLimit)
		defer cancel()
		var about cdpbrowser.GetVersionResult
		about, err = call(ctx, p.session, cdpbrowser.GetVersion, cdp.Empty{})
		p.version, p.pid = about.Product, cmd.Process.Pid
	}
	if err != nil {
		p.stop()
		if said := stderr.String(); said != "" && ctx.Err() == nil {
			err = errors.New(said)
		}
		return nil, err
	}
	return p, nil
}

// newProfile makes a folder for one run of the browser, and clears away those
// of processes that were killed. A lock on the folder shows that it is in use.
func newProfile(folder string) (profile string, release func(), err error) {
	const graceAfterMaking = time.Minute
	lockOf := func(profile string) *flock.Flock { return flock.New(profile, flock.SetFlag(os.O_RDONLY)) }
	old, _ := os.ReadDir(folder)
	for _, entry := range old {
		info, err := entry.Info()
		if err != nil || !strings.HasPrefix(entry.Name(), "profile-") {
			continue
		}
		// A profile is locked before anything is put in it.
		if inside, _ := os.ReadDir(filepath.Join(folder, entry.Name())); len(inside) == 0 && time.Since(info.ModTime()) < graceAfterMaking {
			continue
		}
		lock := lockOf(filepath.Join(folder, entry.Name()))
		if free, _ := lock.TryLock(); free {
			_ = os.RemoveAll(lock.Path())
			_ = lock.Close()
		}
	}
	if err = os.MkdirAll(folder, 0o700); err == nil {
		profile, err = os.MkdirTemp(folder, "profile-")
	}
	if err != nil {
		return "", nil, fmt.Errorf("making the browser's folder: %w", err)
	}
	lock := lockOf(profile)
	_, _ = lock.TryLock() // where locks do not work, nobody gets one to clear it either
	return profile, func() {
		_ = os.RemoveAll(profile)
		_ = lock.Close()
	}, nil
}

// lastBytes keeps the end of the browser's standard error. Read it after the browser has ended.
type lastBytes struct{ text []byte }

func (w *lastBytes) Write(data []byte) (int, error) {
	const keep = 600
	w.text = append(w.text, data...)
	w.text = w.text[max(len(w.text)-keep, 0):]
	return len(data), nil
}

func (w *lastBytes) String() string { return strings.Join(strings.Fields(string(w.text)), " ") }
