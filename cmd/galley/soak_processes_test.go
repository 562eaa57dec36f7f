//go:build corpus

package main

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// holdings are what a resident process keeps at rest. Checkpoints are a cache
// with a cap, so the rest is counted without them.
type holdings struct {
	megabytes, descriptors, strayEngines, runFolders, browsers int
	checkpoints, checkpointMegabytes, children                 int
}

func (s *soak) takeStock(cache string) holdings {
	const spares = 3
	status := s.status()
	count := func(pattern string) int { found, _ := filepath.Glob(pattern); return len(found) }
	children := s.descendants(status.PID)
	h := holdings{
		checkpoints: status.Engines.Checkpoints, checkpointMegabytes: int(status.Engines.CheckpointBytes >> 20), children: len(children),
		runFolders: count(cache + "/galley/scratch/*/*/[A-Z2-7]*"), browsers: count(cache + "/galley/browser/profile-*"),
	}
	engines := 0
	for _, pid := range children {
		if name, _ := os.ReadFile(fmt.Sprintf("/proc/%d/comm", pid)); string(name) == "pdflatex\n" {
			engines++
		}
	}
	h.strayEngines = max(engines-h.checkpoints-spares, 0)
	// Each engine has one descriptor, and each cold start two more.
	h.descriptors = count(fmt.Sprintf("/proc/%d/fd/*", status.PID)) - engines - 2*count(cache+"/galley/scratch/*/*")
	memory, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", status.PID))
	_, anonymous, _ := strings.Cut(string(memory), "RssAnon:")
	_, _ = fmt.Sscan(anonymous, &h.megabytes)
	h.megabytes >>= 10
	return h
}

// sabotage kills this account's processes, and fills its disk, until ctx ends.
// The resident process is spared from spare on, so that a leak would show.
func (s *soak) sabotage(ctx context.Context, disk string, spare time.Time) {
	random := rand.New(rand.NewPCG(1, 1))
	for turn := 1; ; turn++ {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
		for _, dir := range s.residents() {
			pid, _ := strconv.Atoi(filepath.Base(dir))
			if children := s.descendants(pid); len(children) > 0 && (turn%45 != 0 || time.Now().After(spare)) {
				pid = children[random.IntN(len(children))]
			} else if time.Now().After(spare) {
				continue
			}
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		if disk != "" && turn%30 == 20 {
			filler, err := os.Create(filepath.Join(disk, "filler"))
			s.must(err)
			for block, written := make([]byte, 1<<20), 0; err == nil && written < 4096; written++ {
				_, err = filler.Write(block)
			}
			time.Sleep(5 * time.Second)
			filler.Close()
			s.must(os.Remove(filler.Name()))
		}
	}
}

func (s *soak) descendants(ancestor int) (found []int) {
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range processes {
		pid, _ := strconv.Atoi(filepath.Base(dir))
		for at := soakParent(pid); at > 1; at = soakParent(at) {
			if at == ancestor {
				found = append(found, pid)
			}
		}
	}
	return found
}

// soakParent is 0 for a process that has ended.
func soakParent(pid int) int {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 2 || fields[0] == "Z" {
		return 0
	}
	parent, _ := strconv.Atoi(fields[1])
	return parent
}
