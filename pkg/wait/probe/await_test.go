package probe

import (
	"context"
	"errors"
	"log"
	"os"
	"path/filepath"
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
		migrateIsReady := target == migrate && now == 0 // It is ready only once.
		dbIsReady := target == db && now >= readyAt
		if migrateIsReady || dbIsReady {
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

func TestAPodGoesOnOnlyIfBerthHasSaidNothing(t *testing.T) {
	const limit, waiting = 10 * time.Minute, "\nwaiting job/migrate: it has not completed"
	for name, c := range map[string]struct {
		// The status file has first for a minute, and then later.
		first, later string
		insist       bool
		want         time.Duration
	}{
		"no verdict":                {want: Silence},
		"another Pod's":             {first: "pod other" + waiting, later: "pod other" + waiting, want: Silence},
		"a late verdict":            {later: "pod mine" + waiting, want: limit},
		"one that is taken away":    {first: "pod mine" + waiting, want: limit},
		"one on another target":     {later: "pod mine\nready job/other", want: limit},
		"a timeout of the author's": {insist: true, want: limit},
	} {
		dir := t.TempDir()
		synctest.Test(t, func(t *testing.T) {
			write := func(file, text string) {
				if err := os.WriteFile(filepath.Join(dir, file), []byte(text), 0o600); err != nil {
					t.Error(err)
				}
			}
			write(wait.UIDFile, "mine")
			write(wait.StatusFile, c.first)
			time.AfterFunc(time.Minute, func() { write(wait.StatusFile, c.later) })
			ctx, cancel := context.WithTimeout(t.Context(), limit)
			defer cancel()
			var out strings.Builder
			start := time.Now()
			err := Prober{PodInfo: dir, Insist: c.insist}.Await(ctx, []wait.Target{migrate}, log.New(&out, "", 0))
			said := strings.Contains(out.String(), "going on without job/migrate: berth has given no verdict for 2m0s")
			if goesOn := c.want == Silence; time.Since(start) != c.want || said != goesOn || (err == nil) != goesOn {
				t.Errorf("%s: ended after %s with %v, want %s:\n%s", name, time.Since(start), err, c.want, &out)
			}
		})
	}
}
