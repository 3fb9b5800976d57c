package mutate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/berth-project/berth/internal/engine/facts"
	"github.com/berth-project/berth/internal/engine/query"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/release"
)

// Narrowing is what becomes of the selector of a Service or budget.
type Narrowing struct {
	// Value is the label value that it is narrowed with, or "" if it is to be
	// as its author wrote it.
	Value string
	// Warning is set if it is narrowed at a cost.
	Warning string
}

// Narrow decides on the selector of an uncontrolled Service or budget; stored is nil on create.
// With the same object twice, it tells what the empty patch would do.
func Narrow(v index.View, o, stored *index.Object, options Options) Narrowing {
	key := v.LabelKey()
	if o.Selector == nil || o.Idle || authored(o, stored, index.Narrow, key) {
		return Narrowing{}
	}
	n := narrower{view: v, key: key, object: o, written: o.Selector.Without(key), release: o.Claimed}
	n.recall(stored)
	if !n.release.Known() || n.written.Empty() {
		return Narrowing{}
	}
	f := facts.Of(o)
	mayAdd := options.Add && !f.Compared && !f.Contested
	if n.mark == "" && !mayAdd && !o.Added.Has(index.Narrow) {
		return Narrowing{}
	}
	unwanted := f.Contested && f.PutBack
	settled := o.ShareWith != "" || v.NamesRelease(n.written, n.release.Value) || namesOwn(v, o, n.written)
	if unwanted || settled {
		return n.asWritten()
	}
	switch s := n.survey(); {
	case n.mark != "" && !n.rewritten:
		return n.keep(s)
	case n.mark != "":
		return n.rewrite(s)
	case stored == nil || stored.Selector == nil || stored.Idle:
		return n.create(s)
	default:
		return n.tighten(s)
	}
}

// namesOwn reports whether a selector demands one of the names that o's release goes by.
func namesOwn(v index.View, o *index.Object, written index.Selector) bool {
	names := []string{o.Claimed.Value, query.Alias(v, o)}
	return slices.ContainsFunc(slices.Collect(written.Releases()), func(value string) bool { return value != "" && slices.Contains(names, value) })
}

type narrower struct {
	view    index.View
	key     string
	object  *index.Object
	written index.Selector
	release release.Release
	// mark is the value that the selector is narrowed with so far, if it is, and rewritten says
	// whether the author is now changing it.
	mark      string
	rewritten bool
}

// recall finds the narrowing so far. A replacement inherits that of the object whose place it
// takes, which the watch may or may not have reported gone.
func (n *narrower) recall(stored *index.Object) {
	o := n.object
	if stored != nil {
		if stored.Added.Has(index.Narrow) {
			n.mark, n.rewritten = stored.Mark, !n.written.Equal(stored.Written(n.key))
			n.release = cmp.Or(n.release, release.Named(n.mark))
		}
		return
	}
	before := facts.In(n.view).Predecessor(facts.Name{Kind: o.Kind.Name, Name: o.Name, Release: n.release.Value})
	if e := n.view.Stored().Get(o.Kind, o.Name); e != nil && e.Added.Has(index.Narrow) && e.Release == n.release {
		before = facts.Departed{Mark: e.Mark, Written: e.Written(n.key).String()}
	}
	if before.Mark != "" && before.Written == n.written.String() && !facts.Of(o).Compared {
		n.mark = before.Mark
	}
}

// create narrows a new selector at once, since Helm sends Services ahead of their pods. On a
// guess it does not: the pods that follow may well name their release differently.
func (n narrower) create(s survey) Narrowing {
	switch {
	case s.lacks():
		return Narrowing{}
	case n.object.Added.Has(index.Narrow):
		return s.narrowed // It came narrowed, so its author knows.
	case !s.own && facts.Of(n.object).Guessed, s.leaving && !n.wouldCross():
		return Narrowing{}
	default:
		return n.withWarning(s)
	}
}

// tighten narrows a stored selector only when its release is at rest and serving. Half-way
// through a rollout nobody knows which pods will be left, and with no ready pod of its own, the
// pods that it would lose may be all that it has.
func (n narrower) tighten(s survey) Narrowing {
	if s.lacks() || s.leaving || s.moving || !s.serving {
		return Narrowing{}
	}
	return s.narrowed
}

// keep takes a narrowing back if it costs the selector pods that it must have.
func (n narrower) keep(s survey) Narrowing {
	starved := s.unownedLack && !s.serving
	switch {
	case s.ownLack || starved:
		return n.asWritten()
	case !s.own && n.restsOnAGuess():
		return Narrowing{}
	default:
		return s.narrowed
	}
}

// rewrite judges a narrowed selector that its author is changing. If narrowed it would lose all
// its pods, as in a cut-over to another release, it goes through as written for the rules to judge.
func (n narrower) rewrite(s survey) Narrowing {
	starved := s.unownedLack && !s.serving
	emptied := !s.wanted && n.matchesAPod()
	guessed := !s.own && facts.Of(n.object).Guessed
	if s.ownLack || starved || emptied || guessed {
		return Narrowing{}
	}
	return n.withWarning(s)
}

// withWarning narrows, and says so if that leaves only other releases' pods behind.
func (n narrower) withWarning(s survey) Narrowing {
	if s.wanted {
		return s.narrowed
	}
	for other := range n.foreign {
		s.narrowed.Warning = fmt.Sprintf("%s (release %s) is narrowed to %s=%s, and so will not select the pods of %s (release %s). "+
			"If it is meant to, annotate it with %s=%s.",
			n.object.Ref, n.release, n.key, s.narrowed.Value, other.Ref, other.Release, index.ShareWithAnnotation, other.Release.Value)
		break
	}
	return s.narrowed
}

// asWritten gives the author's selector, unless that would take a narrowing
// back and reach another release. A selector that its author is changing goes
// through, for the rules to judge: narrowed, it might be left with no pods.
func (n narrower) asWritten() Narrowing {
	if n.mark == "" || n.rewritten {
		return Narrowing{}
	}
	for other := range n.foreign {
		return Narrowing{Value: n.mark, Warning: fmt.Sprintf(
			"%s (release %s) stays narrowed to %s=%s and selects no pods that lack this label, because as written it would also "+
				"select the pods of %s (release %s). Give its own pods the label, or add %s to its annotation %s.",
			n.object.Ref, n.release, n.key, n.mark, other.Ref, other.Release, other.Release.Value, index.ShareWithAnnotation)}
	}
	return Narrowing{}
}
