package main

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

const endlessLoop = `\def\spin{\spin}\spin`

// wake makes a request that needs the resident and no TeX.
func (u *account) wake() int {
	u.t.Helper()
	u.run("history")
	return u.status().PID
}

// residents lists the processes that run as this account's resident.
func (u *account) residents() []string {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	return slices.DeleteFunc(processes, func(dir string) bool {
		arguments, _ := os.ReadFile(dir + "/cmdline")
		env, _ := os.ReadFile(dir + "/environ")
		return !strings.Contains(string(arguments), "\x00resident\x00") || !strings.Contains(string(env), "HOME="+u.home+"\x00")
	})
}

func TestSimultaneousCommandsShareOneResident(t *testing.T) {
	u := newAccount(t)
	// A socket's path may have 107 bytes.
	u.env = append(u.env, "XDG_RUNTIME_DIR="+filepath.Join(u.home, strings.Repeat("long", 40)))
	var commands sync.WaitGroup
	for range 12 {
		commands.Go(func() {
			if out, err := u.command("history").CombinedOutput(); err != nil || strings.Contains(string(out), "no-daemon") {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	commands.Wait()
	if found := u.residents(); len(found) != 1 {
		t.Fatalf("the residents are %v", found)
	}
	u.run("stop")
	if found := u.residents(); len(found) != 0 {
		t.Errorf("%v outlived galley stop", found)
	}
}

func TestResidentHoldsNoSecretOfItsStarter(t *testing.T) {
	u := newAccount(t)
	u.env = append(u.env, "OPENAI_API_KEY=not-for-keeping")
	env, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", u.wake()))
	u.must(err)
	if strings.Contains(string(env), "not-for-keeping") {
		t.Error("the key is in the resident's environment")
	}
}

func TestKilledResidentCostsOneRequest(t *testing.T) {
	u := newAccount(t)
	u.saveArticle(endlessLoop)
	_, lines := u.start("build", "--json")
	u.eventually("the build runs", func() bool { return u.status().Queue.Running > 0 })
	u.must(syscall.Kill(u.status().PID, syscall.SIGKILL))
	u.await(lines, `"code":"resident_lost"`)
	u.saveArticle("Mended.")
	if out := u.run("build"); !strings.Contains(out, "Built paper.pdf") {
		t.Error(out)
	}
}

func TestClientThatLeavesCancelsItsWork(t *testing.T) {
	u := newAccount(t)
	u.saveArticle(endlessLoop)
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGKILL} {
		build, lines := u.start("build", "--json")
		u.eventually("the build runs", func() bool { return u.status().Queue.Running > 0 })
		u.must(build.Process.Signal(signal))
		if signal == syscall.SIGINT {
			u.await(lines, `"code":"canceled"`)
		}
		u.eventually("the build has ended", func() bool { return u.status().Queue.Running == 0 })
	}
}

func TestStopEndsWorkUnderWay(t *testing.T) {
	u := newAccount(t)
	u.saveArticle(endlessLoop)
	_, lines := u.start("build", "--json")
	u.eventually("the build runs", func() bool { return u.status().Queue.Running > 0 })
	u.run("stop")
	u.await(lines, `"code":"stopped"`)
}

func TestIdleResidentEnds(t *testing.T) {
	u := newAccount(t)
	u.save(filepath.Join(u.home, ".config/galley/settings.toml"), "idle_seconds = 1\n")
	u.run("history")
	u.eventually("the resident has ended", func() bool { return len(u.residents()) == 0 })
}

func TestLastingClientsThatDifferSettleOnOneResident(t *testing.T) {
	u := newAccount(t)
	u.saveArticle("Words.")
	first := u.connectAgent()
	u.useTool(first, "read_editor_comments", nil)
	u.env = append(u.env, "GALLEY_START=cold")
	second := u.connectAgent()
	u.useTool(second, "read_editor_comments", nil)
	settled := u.status()
	if settled.Engines.Start != "cold" {
		t.Errorf("the second client's setting was ignored: %+v", settled)
	}
	u.useTool(first, "read_editor_comments", nil)
	if now := u.status().PID; now != settled.PID {
		t.Errorf("resident %d replaced %d", now, settled.PID)
	}
}

func TestServeKeepsItsAddressAcrossResidents(t *testing.T) {
	u := newAccount(t)
	original, err := exec.LookPath("galley")
	u.must(err)
	u.program = filepath.Join(u.home, "galley")
	install := func() { u.must(exec.Command("install", original, u.program).Run()) }
	install()
	serve, lines := u.start("serve", "--port", "0")
	base, token, _ := strings.Cut(u.await(lines, "http://127.0.0.1:"), "/#token=")
	answers := func() bool {
		request, err := http.NewRequest(http.MethodGet, base+"/api/status", nil)
		u.must(err)
		request.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(request)
		return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
	}

	first := u.wake()
	install()
	second := u.wake()
	if second == first {
		t.Fatal("the old binary's resident still answers")
	}
	u.eventually("only the new resident is left", func() bool { return len(u.residents()) == 1 })
	u.eventually("the new binary serves", answers)

	u.must(syscall.Kill(second, syscall.SIGKILL))
	u.eventually("a third resident serves", func() bool { return !slices.Contains(u.residents(), fmt.Sprint("/proc/", second)) && answers() })

	u.must(serve.Process.Signal(os.Interrupt))
	u.must(serve.Wait())
	u.eventually("the port is closed", func() bool { return !answers() })
}
