package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/berth-project/berth/internal/engine/query"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
)

// RuleMonitor finds a ServiceMonitor or PodMonitor that scrapes another release beside its own.
// One that scrapes only others is a monitoring stack at its job.
const RuleMonitor validate.Rule = "monitor"

// The Prometheus Operator's kinds. They can be parsed, but no index holds them.
var (
	ServiceMonitor = &index.Kind{Group: "monitoring.coreos.com", Version: "v1", Name: "ServiceMonitor", Resource: "servicemonitors",
		Role: index.RoleTraffic, Selector: "spec.selector", Optional: true}
	PodMonitor = &index.Kind{Group: "monitoring.coreos.com", Version: "v1", Name: "PodMonitor", Resource: "podmonitors",
		Role: index.RoleTraffic, Selector: "spec.selector", Optional: true}
)

// MonitorKinds returns both.
func MonitorKinds() []*index.Kind { return []*index.Kind{ServiceMonitor, PodMonitor} }

// target is something that a monitor can select.
type target struct {
	*index.Entry
	labels index.Labels
	// ports holds the names of its ports. It is empty if they are not known.
	ports []string
}

func monitors(ns namespace) (found []validate.Finding) {
	if len(ns.Monitors) == 0 || len(ns.entries) == 0 {
		return nil
	}
	targets := targetsOf(ns)
	for _, doc := range ns.Monitors {
		if doc.Selector == nil || doc.Idle || !doc.Claimed.Known() || !watches(doc, ns.entries[0].Namespace) {
			continue
		}
		monitor := index.NewEntry(joined(ns.View, doc).Object)
		own, others := scraped(monitor, endpointPorts(doc), targets[doc.Kind])
		if len(own) == 0 || len(others) == 0 {
			continue
		}
		cause := fmt.Sprintf("%s (release %s) also scrapes %s: its selector %.200s matches release %s as well as its own.",
			monitor.Ref, monitor.Release, firstNames(others), monitor.Selector, others[0].Release)
		found = append(found, validate.NewFinding(RuleMonitor, validate.Warn, monitor, others[0], cause,
			validate.Fix{Text: fmt.Sprintf("add to its selector a label that only %s has", own[0].Ref)},
			validate.Fix{Text: fmt.Sprintf("annotate it with %s=%s", index.ShareWithAnnotation, others[0].Release.Value)}))
	}
	return found
}

// targetsOf returns, by the kind of monitor, the Services and the long-running pods that have a release.
func targetsOf(ns namespace) map[*index.Kind][]target {
	targets := map[*index.Kind][]target{}
	for _, e := range ns.entries {
		switch {
		case !e.Release.Known() || e.Transient || ns.Root(e) != e:
		case e.Kind == index.Service:
			doc := ns.Document(e.Ref)
			targets[ServiceMonitor] = append(targets[ServiceMonitor], target{e, LabelsOf(doc), texts(doc, "spec.ports.#.name")})
		case e.HasPods:
			ports := texts(ns.Document(e.Ref), e.Kind.PodPath("spec.containers.#.ports.#.name|@flatten"))
			targets[PodMonitor] = append(targets[PodMonitor], target{e, e.Pods, ports})
		}
	}
	return targets
}

func scraped(monitor *index.Entry, ports []string, targets []target) (own, others []*index.Entry) {
	wanted := func(port string) bool { return slices.Contains(ports, port) }
	for _, t := range targets {
		switch {
		case !monitor.Selector.Matches(t.labels):
		case len(ports) > 0 && len(t.ports) > 0 && !slices.ContainsFunc(t.ports, wanted):
		case t.Release.Value == monitor.Release.Value:
			own = append(own, t.Entry)
		case !monitor.Shares(t.Release):
			others = append(others, t.Entry)
		}
	}
	return own, others
}

// watches reports whether a monitor looks for targets in a namespace.
func watches(monitor *index.Document, namespace string) bool {
	if monitor.JSON("spec.namespaceSelector.any") == "true" {
		return true
	}
	if names := texts(monitor, "spec.namespaceSelector.matchNames"); len(names) > 0 {
		return slices.Contains(names, namespace)
	}
	return monitor.Namespace == namespace
}

// endpointPorts returns the names of the ports that a monitor scrapes, or none if it may scrape any.
func endpointPorts(monitor *index.Document) (names []string) {
	path := "spec.endpoints"
	if monitor.Kind == PodMonitor {
		path = "spec.podMetricsEndpoints"
	}
	for _, endpoint := range query.Field(monitor, path).Array() {
		names = append(names, endpoint.Get("port").Str)
	}
	if slices.Contains(names, "") {
		return nil
	}
	return names
}

// LabelsOf returns the labels of an object itself, which the index does not keep.
func LabelsOf(doc *index.Document) (labels index.Labels) {
	for key, value := range query.Field(doc, "metadata.labels").ForEach {
		labels = append(labels, index.Label{Key: key.Str, Value: value.Str})
	}
	slices.SortFunc(labels, func(a, b index.Label) int { return strings.Compare(a.Key, b.Key) })
	return labels
}

func texts(doc *index.Document, path string) (all []string) {
	for _, value := range query.Field(doc, path).Array() {
		all = append(all, value.Str)
	}
	return all
}
