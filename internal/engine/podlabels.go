package engine

import (
	"slices"
	"strconv"
	"strings"

	"github.com/berth-project/berth/internal/engine/facts"
	"github.com/berth-project/berth/internal/engine/query"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
)

// mayMatch reports whether a selector matches pods here, or will once they have the labels that
// no template shows.
func mayMatch(v index.View, s index.Selector) bool {
	var late index.Labels
	for _, l := range s.Labels {
		if comesLate(l) {
			s, late = s.Without(l.Key), append(late, l)
		}
	}
	s.Expressions = slices.DeleteFunc(slices.Clone(s.Expressions), func(e index.Expression) bool { return comesLate(index.Label{Key: e.Key}) })
	return query.Any(v.Matching(s), func(e *index.Entry) bool {
		return !slices.ContainsFunc(late, func(l index.Label) bool { return !mayGet(e, l) })
	})
}

// comesLate reports whether controllers, or well-known applications as they elect a leader, add a label to pods.
func comesLate(l index.Label) bool {
	switch l.Key {
	case facts.DeploymentHash, facts.RolloutHash, facts.SetHash, "pod-template-generation",
		"statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index",
		"job-name", "controller-uid", "batch.kubernetes.io/job-name", "batch.kubernetes.io/controller-uid", "batch.kubernetes.io/job-completion-index",
		"topology.kubernetes.io/zone", "topology.kubernetes.io/region",
		"vault-active", "vault-sealed", "vault-initialized", "openbao-active", "spilo-role", "redis-role", "isMaster":
		return true
	case "role": // Patroni's, but also a common label in templates
		return slices.Contains([]string{"master", "primary", "replica"}, l.Value)
	}
	return false
}

// mayGet reports whether the pods of e have, or can come by, a label that comes late.
func mayGet(e *index.Entry, l index.Label) bool {
	if value, ok := e.Pods.Get(l.Key); ok {
		return value == l.Value
	}
	name := validate.PartyOf(e).Name
	switch l.Key {
	case "statefulset.kubernetes.io/pod-name":
		ordinal, named := strings.CutPrefix(l.Value, name+"-")
		_, err := strconv.ParseUint(ordinal, 10, 32)
		return e.Kind == index.StatefulSet && named && err == nil
	case "apps.kubernetes.io/pod-index":
		return e.Kind == index.StatefulSet
	case "job-name", "batch.kubernetes.io/job-name":
		return e.Kind.Batch && strings.HasPrefix(l.Value, name)
	}
	return true
}
