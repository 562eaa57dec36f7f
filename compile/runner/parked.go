package runner

import (
	"bytes"
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"galley/compile/trace"
	"galley/internal/memory"
)

const (
	// maxParked serves two papers and their figures. Each engine has a mirror of its own.
	maxParked = 4
	// gatePoll is how often a starting engine is asked whether it has reached its gate.
	gatePoll = 4 * time.Millisecond
)

// parked is an engine that waits at its gate, or is on its way there.
type parked struct {
	key        trace.Digest
	dir, owner string
	gate       *gate
	// settled is closed once the rest is set, or the engine has failed.
	settled chan struct{}

	run *mirrorRun
	// pipe is Galley's end of the gate.
	pipe    *os.File
	history *trace.Segment
	bytes   int64
	since   time.Time
}

func (k *parked) serves(key trace.Digest, c *Command) bool {
	return k.key == key && k.dir == c.View.Dir()
}

func (k *parked) holds(v *trace.View) bool {
	return k.run.process.alive() && time.Since(k.since) < memory.Lifetime && trace.NewValidator(v).Holds(k.history)
}

// takeParked removes, oldest first, the engines at their gates that choose picks.
func (p *portable) takeParked(choose func(*parked) bool) (taken []*parked) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.parked = slices.DeleteFunc(p.parked, func(k *parked) bool {
		if k.run == nil || !choose(k) {
			return false
		}
		taken = append(taken, k)
		return true
	})
	return taken
}

func (p *portable) findParked(c *Command) *parked {
	key := c.Key()
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.parked, func(k *parked) bool { return k.serves(key, c) }); i >= 0 {
		return p.parked[i]
	}
	return nil
}

func (p *portable) dropParked(list []*parked) {
	for _, k := range list {
		p.background.Go(k.discard)
	}
}

func (k *parked) discard() {
	k.run.discard()
	k.pipe.Close()
}

func (p *portable) Park(ctx context.Context, c *Command) error {
	if err := p.enter(); err != nil {
		return err
	}
	defer p.leave()
	g := newGate(c)
	if g == nil || p.start != Once || ctx.Err() != nil {
		return nil
	}
	if old := p.findParked(c); old != nil {
		select {
		case <-old.settled:
		default:
			return nil
		}
		if old.run != nil && old.holds(c.View) {
			return nil
		}
		p.dropParked(p.takeParked(func(k *parked) bool { return k == old }))
	}
	k := &parked{key: c.Key(), dir: c.View.Dir(), owner: c.Plan.Owner, gate: g, settled: make(chan struct{})}
	p.mu.Lock()
	p.parked = append(p.parked, k)
	p.mu.Unlock()
	defer p.settle(k)

	quiet := *c
	quiet.Plan = Plan{}
	r, err := p.launch(&quiet, g)
	if err != nil {
		return p.scratch.explain(err)
	}
	if k.pipe = r.awaitGate(ctx); k.pipe != nil {
		k.history = r.historyAt(g)
	}
	if k.history == nil {
		r.discard()
		k.pipe.Close()
		return nil
	}
	used := r.process.memory()
	p.mu.Lock()
	defer p.mu.Unlock()
	k.run, k.bytes, k.since = r, used, time.Now()
	return nil
}

// settle ends the parking of k, and drops the oldest engines past the limits.
func (p *portable) settle(k *parked) {
	p.mu.Lock()
	p.parked = slices.DeleteFunc(p.parked, func(other *parked) bool { return other == k && k.run == nil })
	close(k.settled)
	p.mu.Unlock()
	usage := p.Usage()
	p.dropParked(p.takeParked(func(old *parked) bool {
		over := usage.Checkpoints > maxParked || usage.Bytes > p.limit
		usage.Checkpoints, usage.Bytes = usage.Checkpoints-1, usage.Bytes-old.bytes
		return over
	}))
}

// awaitGate gives Galley's end of the pipe once the engine has opened the other, or nil.
func (r *mirrorRun) awaitGate(ctx context.Context) *os.File {
	defer r.pool.atWork(r.process)()
	poll, watch := time.NewTicker(gatePoll), time.NewTicker(watchInterval)
	defer poll.Stop()
	defer watch.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-r.process.done:
			return nil
		case <-watch.C:
			if r.inspect() {
				return nil
			}
		case <-poll.C:
			if pipe, err := openFile(r.folder.path(gateName), unix.O_WRONLY|unix.O_NONBLOCK|unix.O_NOFOLLOW, 0); !errors.Is(err, unix.ENXIO) {
				return pipe
			}
		}
	}
}

// historyAt gives what the engine has observed on its way to g, or nil if that is not sure.
func (r *mirrorRun) historyAt(g *gate) *trace.Segment {
	r.rescan()
	w, _ := r.readLogs(maxSearchLogBytes)
	if w.partial || len(w.lacked) > 0 || !w.steady() || r.mayHaveLostWrites() {
		return nil
	}
	if r.command.Impure {
		w.observe(".", trace.AllFiles)
	} else if r.command.isLua() {
		w.observe(".", trace.DataFiles)
	}
	// The sandbox grants the files and folders that were there at the start, not their names.
	for _, path := range slices.Concat(r.granted, r.command.Policy.Write) {
		w.observe(path, trace.Granted)
	}
	history := g.history(w)
	if history == nil || history.Trace(trace.Digest{}, r.view).Torn {
		return nil
	}
	return history
}

// resume lets the command's parked engine go on, or gives nil if none holds. One that
// is still on its way is ahead of a new one, and is waited for.
func (p *portable) resume(ctx context.Context, c *Command) *mirrorRun {
	k := p.findParked(c)
	if k == nil {
		return nil
	}
	if g := k.gate; g.cut > 0 && !bytes.HasPrefix(c.View.Find(g.file).Bytes(), g.standIn.data) {
		return nil
	}
	select {
	case <-k.settled:
	case <-ctx.Done():
		return nil
	}
	taken := p.takeParked(func(other *parked) bool { return other == k })
	if len(taken) == 0 {
		return nil
	}
	if len(k.run.needs) != len(p.needsOf(c)) || !k.holds(c.View) || k.catchUp(c) != nil {
		p.dropParked(taken)
		return nil
	}
	k.pipe.Close()
	return k.run
}

// catchUp gives a parked engine's mirror the files of the command that takes it over.
func (k *parked) catchUp(c *Command) error {
	r, g := k.run, k.gate
	r.command, r.view, r.plan, r.start, r.nextScan = c, c.View, c.Plan, Once, time.Time{}
	own := map[string]bool{}
	for _, path := range slices.Concat(r.changes.written, r.changes.made, r.changes.removed) {
		own[path] = true
	}
	if path := c.View.Abs(g.file); g.cut > 0 {
		e := c.View.Find(g.file)
		root, err := openFile(r.folder.path(g.file), unix.O_WRONLY|unix.O_APPEND|unix.O_NOFOLLOW, 0)
		if err != nil {
			return err
		}
		_, err = root.Write(e.Bytes()[g.cut:])
		if err := errors.Join(err, root.Close(), r.mirror.record(path, original{data: e.Bytes(), stamp: e.Stamp})); err != nil {
			return err
		}
		own[path], r.from = true, Position{Name: g.file, Line: bytes.Count(g.standIn.data, []byte("\n")) + 1}
		if g.whole {
			r.from = Position{}
		}
	}
	return errors.Join(r.mirror.update(layOut(c, r.needs), own), os.Remove(r.folder.path(gateName)))
}
