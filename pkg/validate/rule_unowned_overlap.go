package validate

import "github.com/berth-project/berth/pkg/release"

// RuleUnownedOverlap is the name of the rule in this file.
const RuleUnownedOverlap Rule = "unowned-overlap"

// With no release to go by, an application is a workload and the Service that is named after it.
var unownedOverlapRule = definition{
	name:        RuleUnownedOverlap,
	description: "Two Services that belong to no release each select the other's pods.",
	remedy:      "Add to each Service's selector a label that only its own pods have, or annotate each application's objects with berth.dev/release.",
	level:       Warn,
	checkState: func(c stateCheck) []problem {
		service := c.entry
		sharesWithAll := service.SharesWith(release.Release{})
		if !isAuthoredService(service) || service.Release.Known() || sharesWithAll {
			return nil
		}
		return backendsOf(c.view, service, nil).mutualOverlap()
	},
}
