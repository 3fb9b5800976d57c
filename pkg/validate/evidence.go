package validate

import (
	"github.com/berth-project/berth/internal/engine/facts"
	"github.com/berth-project/berth/pkg/index"
)

// certain reports whether a collision is sure to be a mistake, and one that its author can mend.
// Only such a one is refused.
func (j *judge) certain(selector, pods *index.Entry) bool {
	switch {
	case selector.Selector.Empty():
		return false // A budget with an empty selector is meant for every pod.
	case selector.Kind.Role == index.RoleWorkload:
		// These two are never pinned, so the rule would refuse every second install.
		return !facts.Of(selector).Guessed && selector.HasPods
	default:
		return !j.mayBeItsOwn(selector, pods)
	}
}

// mayBeItsOwn reports whether only a guess says that the pods are another release's, and the
// selector has no others. The objects of one bundle often carry different names.
func (j *judge) mayBeItsOwn(selector, pods *index.Entry) bool {
	guessed := facts.Of(selector).Guessed || facts.Of(j.view.Root(pods)).Guessed
	return guessed && selector.Release.Known() && pods.Release.Known() && !j.reaches(*selector.Selector, selector.Release.Value)
}

// awaitsItsPods reports whether berth will narrow a selector as soon as a pod of its own is
// ready. A guessed release's new Service passes through that state, and must not hold up the next install.
func (j *judge) awaitsItsPods(s *index.Entry) bool {
	return facts.Of(s).Guessed && s.Owner == nil && !s.Added.Has(index.Narrow) && j.narrowable(s) &&
		len(j.lacking(s, index.Label{Key: j.key, Value: s.Release.Value})) == 0
}

// existed reports whether a collision that writing e adds is nothing new: the same two releases
// collide under that rule already, in either direction, or did through the object that e replaces.
func (j *judge) existed(c collision, e *index.Entry, created bool) bool {
	role := c.selector.Kind.Role
	if created {
		before := facts.In(j.view).Predecessor(facts.Name{Kind: e.Kind.Name, Name: e.Name, Release: e.Release.Value})
		if before.Collisions[facts.Collision{Role: uint8(role), Release: c.other.Release.Value}] {
			return true
		}
	}
	if c.rule() == RuleUnowned {
		return false
	}
	return j.collide(role, c.other.Release.Value, e.Release.Value) || j.collide(role, e.Release.Value, c.other.Release.Value)
}

// collide reports whether a selector of one release is sure to reach pods of another.
func (j *judge) collide(role index.Role, from, to string) bool {
	target := reachedBy{role, to}
	if j.reaching[target] == nil {
		releases := map[string]bool{}
		for pods := range j.view.MatchingIn(index.Selector{}, to) {
			for s := range j.view.Selecting(pods.Pods) {
				if s.Kind.Role == role && !releases[s.Release.Value] && j.crosses(s, pods, false) && j.certain(s, pods) {
					releases[s.Release.Value] = true
				}
			}
		}
		if j.reaching == nil {
			j.reaching = map[reachedBy]map[string]bool{}
		}
		j.reaching[target] = releases
	}
	return j.reaching[target][from]
}

// reachedBy is a release, as the selectors of one role see it.
type reachedBy struct {
	role    index.Role
	release string
}
