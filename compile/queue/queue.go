// Package queue bounds how much TeX and browser work runs at once. Only leaf
// work (one process, one capture) holds a slot, so jobs never wait on each other
// while they hold one. Every job ends in exactly one final state.
package queue

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"galley/internal/diag"
)

// Class says who waits for a job.
type Class int

const (
	// Build is a whole document that somebody asked for.
	Build Class = iota
	// Preview is short work that somebody is watching. It goes first, and one
	// slot is kept for it.
	Preview
	// Batch is Galley's own bulk work. It goes last, and waits where others are
	// refused.
	Batch
)

// DefaultBacklog is how many requests may wait. At a second each on two cores,
// the last would wait half a minute; past that a refusal is the better answer.
const DefaultBacklog = 64

// Stats counts jobs by state. Done, Failed, Canceled and Refused are final.
type Stats struct {
	Workers  int   `json:"workers"`
	Running  int   `json:"running"`
	Waiting  int   `json:"waiting"`
	Done     int64 `json:"done"`
	Failed   int64 `json:"failed"`
	Canceled int64 `json:"canceled"`
	Refused  int64 `json:"refused"`
}

// Queue hands out slots: one for each worker, and one more for previews alone.
type Queue struct {
	backlog int

	mu       sync.Mutex
	stats    Stats
	previews int // how many of the running jobs are previews
	waiting  [Batch + 1][]chan struct{}
	typical  time.Duration // moving average of a job's time
}

// New makes a queue. Zero workers means one for each core, and zero backlog
// DefaultBacklog.
func New(workers, backlog int) *Queue {
	if workers <= 0 {
		workers = runtime.GOMAXPROCS(0)
	}
	if backlog <= 0 {
		backlog = DefaultBacklog
	}
	return &Queue{backlog: backlog, stats: Stats{Workers: workers}, typical: time.Second}
}

// Stats returns the current counts.
func (q *Queue) Stats() Stats {
	q.mu.Lock()
	defer q.mu.Unlock()
	s := q.stats
	for _, line := range q.waiting {
		s.Waiting += len(line)
	}
	return s
}

// Do runs work in a slot, on the caller's goroutine. work must honour ctx, and
// must have waited for its processes when it returns.
func (q *Queue) Do(ctx context.Context, class Class, work func(context.Context) error) error {
	return q.do(ctx, class, false, work)
}

// Continue is Do for a later step of a request that has already had a slot. It
// is never refused, and goes before the others of its class, so that requests
// end in the order in which they began.
func (q *Queue) Continue(ctx context.Context, class Class, work func(context.Context) error) error {
	return q.do(ctx, class, true, work)
}

func (q *Queue) do(ctx context.Context, class Class, admitted bool, work func(context.Context) error) (err error) {
	if err := q.enter(ctx, class, admitted); err != nil {
		return err
	}
	start := time.Now()
	err = errors.New("the job panicked") // stands only if work never returns
	defer func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		switch {
		case err == nil:
			q.stats.Done++
		case errors.Is(ctx.Err(), context.Canceled):
			q.stats.Canceled++
		default:
			q.stats.Failed++
		}
		q.typical += (time.Since(start) - q.typical) / 8
		q.release(class)
	}()
	return work(ctx)
}

func (q *Queue) enter(ctx context.Context, class Class, admitted bool) error {
	q.mu.Lock()
	if q.hasSlot(class) && ctx.Err() == nil {
		q.take(class)
		q.mu.Unlock()
		return nil
	}
	if ahead := len(q.waiting[Preview]) + len(q.waiting[Build]); class != Batch && !admitted && ahead >= q.backlog && ctx.Err() == nil {
		q.stats.Refused++
		wait := max(q.typical*time.Duration(ahead)/time.Duration(2*q.stats.Workers), 100*time.Millisecond)
		q.mu.Unlock()
		e := diag.Errorf(diag.CodeQueueFull, "the queue is at its limit of %d waiting jobs; try again in %s", q.backlog, wait.Round(100*time.Millisecond))
		e.RetryAfterMs = wait.Milliseconds()
		return e
	}
	turn := make(chan struct{})
	place := len(q.waiting[class])
	if admitted {
		place = 0
	}
	q.waiting[class] = slices.Insert(q.waiting[class], place, turn)
	q.mu.Unlock()

	select {
	case <-turn:
		return nil
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.stats.Canceled++
	if i := slices.Index(q.waiting[class], turn); i >= 0 {
		q.waiting[class] = slices.Delete(q.waiting[class], i, i+1)
	} else {
		q.release(class) // the slot came as the caller left
	}
	return ctx.Err()
}

func (q *Queue) hasSlot(class Class) bool {
	return q.stats.Running < q.stats.Workers || class == Preview && q.previews == 0
}

func (q *Queue) take(class Class) {
	q.stats.Running++
	if class == Preview {
		q.previews++
	}
}

func (q *Queue) release(class Class) {
	q.stats.Running--
	if class == Preview {
		q.previews--
	}
	for _, next := range []Class{Preview, Build, Batch} {
		for len(q.waiting[next]) > 0 && q.hasSlot(next) {
			q.take(next)
			close(q.waiting[next][0])
			q.waiting[next] = q.waiting[next][1:]
		}
	}
}
