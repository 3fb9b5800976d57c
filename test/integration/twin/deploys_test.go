//go:build integration

package twin_test

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// install takes a name that another release has given up, if there is one.
func (g *game) install(r *release, _ int) error {
	if len(r.applied) > 0 {
		return errNotApplicable
	}
	if len(g.freeNames) > 0 {
		r.formerNames = append(r.formerNames, r.name)
		r.uninstalledNames = slices.Clone(r.formerNames)
		r.name = g.freeNames[0]
		g.freeNames = g.freeNames[1:]
	}
	r.waits = r.id == "b" && g.mode != "off"
	return g.deploy(r, r.describe())
}

func (g *game) uninstall(r *release, _ int) error {
	g.say("uninstall %s", r.name)
	r.past = nil
	return g.remove(r, metav1.DeletePropagationBackground, slices.Collect(maps.Keys(r.applied))...)
}

// revise deploys a change of values that a rollback can take back.
func (g *game) revise(r *release, edit func() (change string)) error {
	if g.rolloutDependsOnHash(r) {
		return errNotApplicable
	}
	r.past = append(r.past, r.values)
	return g.deploy(r, edit())
}

func (g *game) upgrade(r *release, _ int) error {
	return g.revise(r, func() string {
		r.image = fmt.Sprint("app:", g.next())
		return "image " + r.image
	})
}

func (g *game) failUpgrade(r *release, _ int) error {
	return g.revise(r, func() string {
		r.image = fmt.Sprint("app:", g.next(), brokenSuffix)
		return "image " + r.image + ", which never gets ready"
	})
}

func (g *game) rollBack(r *release, _ int) error {
	if len(r.past) == 0 || g.rolloutDependsOnHash(r) {
		return errNotApplicable
	}
	last := len(r.past) - 1
	r.past[last].replicas = r.replicas
	r.values = r.past[last]
	r.past = r.past[:last]
	return g.deploy(r, fmt.Sprintf("roll back to image %s, %s %s, %s", r.image, r.service(), r.serviceSelector(), r.workload()))
}

func (g *game) changeSelector(r *release, choice int) error {
	revs := []string{""}
	for _, other := range g.releases {
		if !slices.Contains(strays, other.id) {
			revs = append(revs, other.id)
		}
	}
	revs = where(revs, func(rev string) bool { return rev != r.serves })
	return g.revise(r, func() string {
		r.serves = revs[choice%len(revs)]
		return fmt.Sprintf("%s selects %s", r.service(), r.serviceSelector())
	})
}

func (g *game) changeLabels(r *release, _ int) error {
	return g.revise(r, func() string {
		r.tiered = !r.tiered
		return fmt.Sprintf("%s selects %s, and the pods have %s", r.service(), r.serviceSelector(), r.podLabels())
	})
}

// takeOver uninstalls a release but for its workload, as helm.sh/resource-policy does, and installs an heir.
func (g *game) takeOver(r *release, _ int) error {
	if !r.tool.isHelm() || len(r.formerNames) > 0 || r.withoutWorkload || !r.isDeployed() {
		return errNotApplicable
	}
	g.say("uninstall %s, and keep %s", r.name, r.workload())
	others := where(slices.Collect(maps.Keys(r.applied)), func(o ref) bool { return o != r.workload() })
	if err := g.remove(r, metav1.DeletePropagationBackground, others...); err != nil {
		return err
	}
	r.formerNames = []string{r.name}
	r.name = "heir-" + r.name
	r.past = nil
	r.serviceSuffix = fmt.Sprint(g.next())
	return g.deploy(r, "take it over, with "+r.service().String())
}

func (g *game) toggleService(r *release, _ int) error {
	return g.revise(r, func() string {
		r.secondService = !r.secondService
		if r.secondService {
			return "add a second Service {app: w}"
		}
		return "drop the second Service"
	})
}

func (g *game) renameObject(r *release, choice int) error {
	return g.revise(r, func() string {
		suffix := fmt.Sprint(g.next())
		if choice%2 == 0 {
			r.serviceSuffix = suffix
			return "rename the Service to " + r.service().name
		}
		r.workloadSuffix = suffix
		return "rename the workload to " + r.workload().name
	})
}

// renameRelease is for a release that has had one name. After a handover its
// objects may still carry another tool's name for it.
func (g *game) renameRelease(r *release, _ int) error {
	if r.identity != declared || len(r.formerNames) > 0 {
		return errNotApplicable
	}
	old := r.name
	r.name = "new-" + old
	r.formerNames = []string{old}
	if err := g.deploy(r, "take over the objects of "+old); err != nil {
		return err
	}
	if r.isDeployed() {
		g.freeNames = append(g.freeNames, old)
	}
	return nil
}

func (g *game) handOver(r *release, choice int) error {
	var heirs []tool
	switch {
	case r.tool == argoCD:
		return errNotApplicable
	case r.tool.isHelm():
		heirs = []tool{helm3, helm4, argoCD}
	case r.identity == declared: // Its annotation would stay, and overrule Helm's.
		heirs = []tool{kubectlApply, kubectlServerSide}
	default:
		heirs = []tool{kubectlApply, kubectlServerSide, helm4}
	}
	heirs = where(heirs, func(t tool) bool { return t != r.tool })
	old := r.name
	r.tool = heirs[choice%len(heirs)]
	r.handedOver = true
	if r.tool == argoCD {
		r.keepsOldHelmName = where(slices.Collect(maps.Keys(r.applied)), r.leftBehind)
		r.name = "prod-" + old
		r.formerNames = append(r.formerNames, old)
	}
	if r.tool.namesRelease() {
		r.identity = declared
	}
	return g.deploy(r, "take over "+old+" from another tool")
}
