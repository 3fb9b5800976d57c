package probe

import (
	"context"
	"errors"
	"log"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth-project/berth/pkg/wait"
)

var (
	db      = wait.Target{Kind: wait.TCP, URL: "tcp://db:5432"}
	migrate = wait.Target{Kind: wait.Job, Name: "migrate"}
)

// simulate awaits db and migrate on a fake clock. Each check is told how long the wait has run.
func simulate(t *testing.T, timeout time.Duration, check func(context.Context, wait.Target, time.Duration) (wait.State, string)) (took time.Duration, logged string, err error) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeoutCause(t.Context(), timeout, errors.New("timed out"))
		defer cancel()
		var out strings.Builder
		start := time.Now()
		err = await(ctx, []wait.Target{db, migrate}, func(ctx context.Context, target wait.Target) wait.Result {
			state, reason := check(ctx, target, time.Since(start))
			return wait.Result{Target: target, State: state, Reason: reason}
		}, log.New(&out, "", 0))
		took, logged = time.Since(start), out.String()
	})
	return took, logged, err
}

func TestAwaitPassesWithinASecondThoughAttemptsHang(t *testing.T) {
	const readyAt = 20100 * time.Millisecond
	took, _, err := simulate(t, time.Minute, func(ctx context.Context, target wait.Target, now time.Duration) (wait.State, string) {
		if target == migrate && now == 0 || target == db && now >= readyAt { // migrate is ready only once
			return wait.Ready, ""
		}
		<-ctx.Done()
		return wait.Waiting, "no answer"
	})
	if err != nil || took < readyAt || took > readyAt+time.Second {
		t.Errorf("ended after %s with %v, want success within a second of %s", took, err, readyAt)
	}
}

func TestAwaitEndsAtOnceOnAFailure(t *testing.T) {
	took, _, err := simulate(t, time.Minute, func(_ context.Context, target wait.Target, _ time.Duration) (wait.State, string) {
		if target == migrate {
			return wait.Failed, "it failed"
		}
		return wait.Waiting, "refused"
	})
	if err == nil || err.Error() != "gave up on job/migrate: it failed" || took != 0 {
		t.Errorf("ended after %s with %v", took, err)
	}
}

func TestAwaitSaysWhatIsLeftWithoutFlooding(t *testing.T) {
	_, logged, err := simulate(t, 299*time.Second, func(ctx context.Context, target wait.Target, now time.Duration) (wait.State, string) {
		if target == migrate {
			<-ctx.Done()
			return wait.Waiting, "no\nanswer"
		}
		if now < 100*time.Second {
			return wait.Waiting, "changing " + now.String()
		}
		return wait.Waiting, "refused"
	})
	if want := "timed out, still waiting for tcp://db:5432 (refused), job/migrate (no answer)"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
	for line, want := range map[string]int{"db:5432: changing": 10, "db:5432: refused": 4, "migrate: no answer": 5} {
		if got := strings.Count(logged, line); got != want {
			t.Errorf("%q is logged %d times, want %d:\n%s", line, got, want, logged)
		}
	}
}
