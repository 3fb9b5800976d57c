package facts

// The annotations with which people vary the policy.
const (
	// RulesAnnotation, on a Namespace, overrides the cluster's levels.
	RulesAnnotation = "berth.dev/rules"
	// WaiveAnnotation, on an object, turns a rule's refusals into warnings until a date.
	WaiveAnnotation = "berth.dev/waive"
)
