//go:build integration

package twin_test

import (
	"errors"
	"flag"
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func configureShrinking() error {
	return errors.Join(flag.Set("rapid.nofailfile", "true"), flag.Set("rapid.shrinktime", shrinkTime.String()))
}

// shrink returns the shortest part of a failed history that it finds, within
// -shrink, to show the same fault at the same move. A play takes seconds, so rapid
// is given only the choice of which moves to keep, and no history is played twice.
func shrink(t *testing.T, failed outcome, target fault) outcome {
	deadline := time.Now().Add(*shrinkTime)
	best, last := failed, len(failed.played.moves)-1
	fails := map[string]bool{fmt.Sprint(failed.played.moves): true}
	rapid.Check(muted{t}, func(rt *rapid.T) {
		part := history{releases: failed.played.releases}
		for i, m := range failed.played.moves {
			if i == last || rapid.Uint64().Draw(rt, "keep") != 0 {
				part.moves = append(part.moves, m)
			}
		}
		key := fmt.Sprint(part.moves)
		if _, known := fails[key]; !known && time.Now().Before(deadline) {
			result := play(t.Context(), part)
			broken, isBreach := errors.AsType[*breach](result.err)
			fails[key] = isBreach && broken.fault == target && slices.Contains(result.played.moves, failed.played.moves[last])
			if fails[key] && len(result.played.moves) < len(best.played.moves) {
				best = result
			}
		}
		if fails[key] {
			rt.Fatal(target)
		}
	})
	return best
}

// muted drops rapid's own report, which lists draws where a reader needs commands.
type muted struct{ testing.TB }

func (muted) Logf(string, ...any)   {}
func (muted) Log(...any)            {}
func (muted) Errorf(string, ...any) {}
func (muted) Failed() bool          { return false }
