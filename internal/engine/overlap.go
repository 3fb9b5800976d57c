package engine

import (
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
)

// RuleUnownedOverlap finds two applications with no release whose Services reach each other's
// pods. With no release to go by, an application is a workload and the Service named after it.
const RuleUnownedOverlap validate.Rule = "unowned-overlap"

func unownedOverlap(ns namespace, e *index.Entry) []validate.Finding {
	if !isFront(e) || e.Release.Known() || e.Shares(e.Release) {
		return nil
	}
	b := backendsOf(ns.View, e, nil)
	own, others := b.entangled(ns.View)
	if len(others) == 0 {
		return nil
	}
	return []validate.Finding{b.entanglement(RuleUnownedOverlap, own, others)}
}
