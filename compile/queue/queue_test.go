package queue

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"galley/internal/diag"
)

func sleep(d time.Duration) func(context.Context) error {
	return func(ctx context.Context) error {
		select {
		case <-time.After(d):
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func TestFullQueueRefusesCallersButNotBatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		q := New(1, 2)
		var all sync.WaitGroup
		for _, class := range []Class{Build, Build, Build, Batch, Batch, Batch} {
			all.Go(func() {
				if err := q.Do(t.Context(), class, sleep(time.Minute)); err != nil {
					t.Error(err)
				}
			})
			synctest.Wait()
		}
		if err := q.Do(t.Context(), Build, sleep(0)); !diag.Is(err, diag.CodeQueueFull) || diag.From(err).RetryAfterMs <= 0 {
			t.Errorf("got %#v", err)
		}
		began := time.Now()
		if err := q.Do(t.Context(), Preview, sleep(0)); err != nil || time.Since(began) > 0 {
			t.Errorf("a preview waited %v for builds: %v", time.Since(began), err)
		}
		if err := q.Continue(t.Context(), Build, sleep(0)); err != nil || time.Since(began) > time.Minute {
			t.Errorf("an admitted build waited %v: %v", time.Since(began), err)
		}
		all.Wait()
	})
}

func TestEveryJobEndsInExactlyOneState(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const jobs, workers = 2000, 3
		q, random := New(workers, 20), rand.New(rand.NewPCG(1, 1))
		var all sync.WaitGroup
		var running atomic.Int32
		for range jobs {
			ctx, cancel := context.WithCancel(t.Context())
			time.AfterFunc(time.Duration(random.IntN(100))*time.Millisecond, cancel)
			class, length, fails := Class(random.IntN(3)), time.Duration(random.IntN(20))*time.Millisecond, random.IntN(9) == 0
			all.Go(func() {
				_ = q.Do(ctx, class, func(ctx context.Context) error {
					defer running.Add(-1)
					if running.Add(1) > workers+1 {
						t.Error("too many jobs run at once")
					}
					if fails {
						return errors.New("failed")
					}
					return sleep(length)(ctx)
				})
			})
			time.Sleep(time.Duration(random.IntN(2)) * time.Millisecond)
		}
		all.Wait()
		time.Sleep(time.Second)
		s := q.Stats()
		if s.Done+s.Failed+s.Canceled+s.Refused != jobs || s.Running+s.Waiting > 0 || min(s.Done, s.Failed, s.Canceled, s.Refused) == 0 {
			t.Errorf("%+v", s)
		}
	})
}

func TestJoinedRunLastsUntilAllHaveLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var j Joiner[int]
		var runs, stopped atomic.Int32
		work := func(ctx context.Context) (int, error) {
			defer stopped.Add(1)
			return int(runs.Add(1)), sleep(time.Minute)(ctx)
		}
		impatient := func() error {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			_, _, err := j.Do(ctx, "key", work)
			return err
		}
		go func() { _ = impatient() }()
		synctest.Wait()
		if value, shared, err := j.Do(t.Context(), "key", work); value != 1 || !shared || err != nil {
			t.Errorf("got %d, %v, %v", value, shared, err)
		}
		if err := impatient(); err == nil || stopped.Load() != 2 {
			t.Errorf("the last to leave returned before the run stopped: %v", err)
		}
	})
}
