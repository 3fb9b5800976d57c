// Package explain says why a Service has no traffic, or sends it to the wrong pods. It only reads the cluster.
//
// Start with Cluster.Explain, which has three parts:
//
//   - Gathering, in gather.go and read.go, reads the objects on the way of a request into a snapshot.
//   - Reasoning does no I/O. It has a file for each part of that way: route.go, service.go, endpoints.go, selector.go,
//     workload.go, pod.go and waits.go. What berth's rules decide is asked of the engine, in findings.go.
//   - Drawing, in draw.go, turns the result into text.
package explain

import (
	"context"
	"fmt"

	"github.com/berth-project/berth/internal/kube"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/validate"
)

// Cluster is a cluster whose traffic is to be explained.
type Cluster struct {
	Client *kube.Client
	// Policy and Served are those of the cluster's berth, or the defaults.
	Policy validate.Policy
	Served validate.ServedNamespaces
	// PolicyForbidden is true if the user may not read the policy that berth publishes.
	PolicyForbidden bool
	// ConnectionFlags are added to each command that is printed.
	ConnectionFlags []string
}

// Traffic says whether requests reach the right pods.
type Traffic string

// Traffic is Unknown if the way of a request leaves what berth can see, as with an ExternalName Service.
const (
	Flows   Traffic = "flows"
	Broken  Traffic = "broken"
	Unknown Traffic = "unknown"
)

// Explanation is the answer about one object. None of its text has a control character.
type Explanation struct {
	Kind      string  `json:"kind"`
	Namespace string  `json:"namespace"`
	Name      string  `json:"name"`
	Traffic   Traffic `json:"traffic"`
	// Summary is the result in a sentence.
	Summary string `json:"summary"`
	// Cause is nil unless Traffic is Broken.
	Cause *Cause `json:"cause,omitempty"`
	// Services are those on the way of a request, and those that its pods wait for.
	Services   []Service `json:"services"`
	Tree       Step      `json:"tree"`
	NotChecked []string  `json:"notChecked"`
}

// Service is what was found out about one Service.
type Service struct {
	Namespace         string `json:"namespace"`
	Name              string `json:"name"`
	SelectorAsWritten string `json:"selectorAsWritten"`
	SelectorAsStored  string `json:"selectorAsStored"`
	// Endpoints names the ready endpoints that have one of the Service's ports, by their Pod or else by their address.
	Endpoints []string `json:"endpoints"`
	// LeftOut are the workloads whose pods the selector matches as written, and does not match as stored.
	LeftOut []validate.ObjectRef `json:"leftOut"`
	// Disagreements says where the EndpointSlices differ from what follows from the selector and the pods.
	Disagreements []string `json:"disagreements"`
}

// Step is one line of the tree, with the lines under it.
type Step struct {
	Text  string `json:"text"`
	State State  `json:"state,omitempty"`
	Steps []Step `json:"steps,omitempty"`
}

// State marks a Step.
type State string

// A Step that only informs is Neutral. A Warning is something wrong that does not stop the traffic by itself.
const (
	Neutral State = ""
	OK      State = "ok"
	Warning State = "warning"
	Problem State = "problem"
)

func newStep(state State, format string, args ...any) Step {
	return Step{Text: printable(format, args...), State: state}
}

func (s *Step) add(steps ...Step) { s.Steps = append(s.Steps, steps...) }

// soften turns each Problem into a Warning, for pods without which a Service still has endpoints.
func (s *Step) soften() {
	if s.State == Problem {
		s.State = Warning
	}
	for i := range s.Steps {
		s.Steps[i].soften()
	}
}

// Explain follows a request to, or through, one object. A Service that does not exist is a cause, and any other
// object that does not exist is an error.
func (c *Cluster) Explain(ctx context.Context, subject object.Ref) (*Explanation, error) {
	g := newGatherer(c)
	if err := g.readSubject(ctx, subject); err != nil {
		return nil, err
	}
	return g.explain(subject), nil
}

func (s *snapshot) explain(subject object.Ref) *Explanation {
	e := &Explanation{Kind: subject.Kind.Name, Namespace: subject.Namespace, Name: printable("%s", subject.Name)}
	s.withViews(func() {
		r := newReasoner(s)
		result := r.explain(subject)
		e.Tree, e.Cause, e.Summary = result.step, result.cause, result.summary
		if warning := result.step.firstWarning(); warning != "" && e.Summary != "" {
			e.Summary += " But look at this line: " + warning + "." // A cause, if there is one, replaces the summary below.
		}
		e.Services, e.NotChecked = r.services, s.notChecked()
		switch {
		case result.cause != nil:
			e.Traffic, e.Summary = Broken, result.cause.Message
		case result.isUnknown:
			e.Traffic = Unknown
		default:
			e.Traffic = Flows
		}
	})
	return e
}

// reasoner works out one Explanation from a snapshot.
type reasoner struct {
	*snapshot
	services []Service
	// awaited holds the targets that have been followed, so that each is followed once.
	awaited map[awaitedKey]*awaitedTarget
}

func newReasoner(s *snapshot) *reasoner {
	return &reasoner{snapshot: s, services: []Service{}, awaited: map[awaitedKey]*awaitedTarget{}}
}

// result is the answer about one part of the way.
type result struct {
	step Step
	// cause is nil if nothing was found wrong. The summary then says what was found.
	cause     *Cause
	summary   string
	isUnknown bool
}

func (r *reasoner) explain(subject object.Ref) result {
	ns := r.namespaces[subject.Namespace]
	switch subject.Kind {
	case ingressKind, httpRouteKind:
		return r.explainRoute(ns, ns.routes[subject])
	case object.Service:
		service := r.explainService(ns, subject.Name, object.ServicePort{})
		service.step.add(routesTo(ns, subject.Name)...)
		return service.result
	default:
		return r.explainWorkload(ns, ns.get(subject.Kind, subject.Name))
	}
}

// nameOf returns a name such as Service/web, which kubectl and "berth explain" take as it is.
func nameOf(ref object.Ref) string { return fmt.Sprintf("%s/%s", ref.Kind.Name, ref.Name) }
