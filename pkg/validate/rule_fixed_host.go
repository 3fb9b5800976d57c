package validate

import (
	"fmt"
	"slices"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
)

// RuleFixedHost is the name of the rule in this file.
const RuleFixedHost Rule = "fixed-host"

// The rule reads settings that may be secret, so its message has only a name that follows from a Service's.
var fixedHostRule = definition{
	name:        RuleFixedHost,
	description: "A chart names a Service after the release, and connects to that Service by a fixed host name.",
	remedy:      "Write the host with the same expression as the Service's name.",
	level:       Warn,
	checkInput:  checkFixedHosts,
}

func checkFixedHosts(in Input) (problems []problem) {
	dialledBySecond := map[string]bool{}
	for _, doc := range in.SecondInstall {
		for _, dial := range doc.Dials() {
			dialledBySecond[dial.Host] = true
		}
	}
	made := byID(in.FirstInstall)
	for _, doc := range in.FirstInstall {
		var told []*object.Document
		for _, dial := range doc.Dials() {
			isMade := made[object.Ref{Kind: object.Service, Namespace: doc.Namespace, Name: dial.Host}.ID()] != nil
			if isMade || !dialledBySecond[dial.Host] {
				continue
			}
			service := serviceMeantBy(dial, in)
			if service == nil || slices.Contains(told, service) {
				continue
			}
			told = append(told, service)
			cause := fmt.Sprintf("%s has the host %q in every release, but the release's own Service is named %q. "+
				"Its connections fail, or reach another release whose Service does have that name.", doc.Ref, dial.Host, service.Name)
			problems = append(problems, problem{
				selector: index.NewEntry(doc.Object), pods: index.NewEntry(service.Object), field: dial.Path,
				words: saying(cause, Fix{Text: fmt.Sprintf("write the host in %s with the same expression as the Service's name", dial.Path)}),
			})
		}
	}
	return problems
}

// serviceMeantBy returns the Service of the first install that a dial would reach under a fixed name, or nil.
func serviceMeantBy(dial object.Dial, in Input) *object.Document {
	for _, doc := range in.FirstInstall {
		if doc.Kind == object.Service && slices.ContainsFunc(fixedNamesOf(doc, in.Chart), func(name string) bool { return dial.Reaches(doc, name) }) {
			return doc
		}
	}
	return nil
}
