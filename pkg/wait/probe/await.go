package probe

import (
	"context"
	"fmt"
	"log"
	"strings"
	"sync/atomic"
	"time"

	"github.com/berth-project/berth/pkg/wait"
)

const (
	// Attempts start on this beat even while earlier ones hang, so a dropped packet delays nothing.
	interval       = 500 * time.Millisecond
	attemptTimeout = 5 * time.Second
	// A target's reason is logged when it changes, but no oftener than quiet, and repeated after reminder.
	quiet    = 10 * time.Second
	reminder = time.Minute
	// Silence is how long a pod that has had no verdict at all waits for one.
	Silence = 2 * time.Minute
)

// Await checks the targets side by side until each has been ready once. It gives up when one has
// failed or ctx ends, with an error that says what was still awaited and why. Unless it is to
// Insist, it passes the object targets if berth says nothing: pods must start without berth.
func (p Prober) Await(ctx context.Context, targets []wait.Target, logger *log.Logger) error {
	began := time.Now()
	var insist atomic.Bool
	insist.Store(p.Insist)
	return await(ctx, targets, func(ctx context.Context, t wait.Target) wait.Result {
		if t.IsNetwork() {
			return p.Check(ctx, t)
		}
		result, heard := p.verdict(t)
		if heard {
			insist.Store(true)
		}
		if !insist.Load() && time.Since(began) >= Silence {
			return wait.Result{Target: t, State: wait.Ready, Reason: fmt.Sprintf("berth has given no verdict for %s", Silence)}
		}
		return result
	}, logger)
}

type checkFunc func(context.Context, wait.Target) wait.Result

// progress is what is known of a target that has not been ready yet.
type progress struct {
	stop           context.CancelFunc
	reason, logged string
	loggedAt       time.Time
}

func await(ctx context.Context, targets []wait.Target, check checkFunc, logger *log.Logger) error {
	results := make(chan wait.Result)
	pending := map[wait.Target]*progress{}
	for _, t := range targets {
		polling, stop := context.WithCancel(ctx)
		defer stop()
		pending[t] = &progress{stop: stop, reason: "it has not answered yet"}
		go poll(polling, t, check, results)
	}

	for len(pending) > 0 {
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w, still waiting for %s", context.Cause(ctx), describe(targets, pending))
		case result := <-results:
			p := pending[result.Target]
			switch {
			case p == nil:
			case result.State == wait.Failed:
				return fmt.Errorf("gave up on %s: %s", result.Target, oneLine(result.Reason))
			case result.State == wait.Ready:
				if result.Reason == "" {
					logger.Printf("%s is ready", result.Target)
				} else {
					logger.Printf("going on without %s: %s", result.Target, oneLine(result.Reason))
				}
				p.stop()
				delete(pending, result.Target)
			default:
				p.reason = oneLine(result.Reason)
				since := time.Since(p.loggedAt)
				hasNews := since >= quiet && p.reason != p.logged
				if hasNews || since >= reminder {
					logger.Printf("waiting for %s: %s", result.Target, p.reason)
					p.logged, p.loggedAt = p.reason, time.Now()
				}
			}
		}
	}
	return nil
}

func poll(ctx context.Context, t wait.Target, check checkFunc, results chan<- wait.Result) {
	beat := time.Tick(interval)
	for {
		go func() {
			attempt, cancel := context.WithTimeout(ctx, attemptTimeout)
			defer cancel()
			if result := check(attempt, t); ctx.Err() == nil {
				select {
				case results <- result:
				case <-ctx.Done():
				}
			}
		}()
		select {
		case <-beat:
		case <-ctx.Done():
			return
		}
	}
}

func describe(targets []wait.Target, pending map[wait.Target]*progress) string {
	var parts []string
	for _, t := range targets {
		if p := pending[t]; p != nil {
			parts = append(parts, fmt.Sprintf("%s (%s)", t, p.reason))
		}
	}
	return strings.Join(parts, ", ")
}

// oneLine keeps a reason, which may hold a server's words, to one short line.
func oneLine(reason string) string {
	return fmt.Sprintf("%.300s", strings.Join(strings.Fields(reason), " "))
}
