//go:build integration

package twin_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

// ownerKey is the annotation, on every object and pod, that holds the id of the
// release that it truly belongs to. It means nothing to berth.
const ownerKey = "twin.test/owner"

type kind struct{ name, group, resource string }

var (
	pods         = kind{"Pod", "", "pods"}
	services     = kind{"Service", "", "services"}
	budgets      = kind{"PodDisruptionBudget", "policy", "poddisruptionbudgets"}
	deployments  = kind{"Deployment", "apps", "deployments"}
	statefulSets = kind{"StatefulSet", "apps", "statefulsets"}
	daemonSets   = kind{"DaemonSet", "apps", "daemonsets"}
	replicaSets  = kind{"ReplicaSet", "apps", "replicasets"}
	jobs         = kind{"Job", "batch", "jobs"}
	configMaps   = kind{"ConfigMap", "", "configmaps"}
	revisions    = kind{"ControllerRevision", "apps", "controllerrevisions"}
)

func (k kind) gvr() schema.GroupVersionResource {
	return schema.GroupVersionResource{Group: k.group, Version: "v1", Resource: k.resource}
}

func (k kind) gvk() schema.GroupVersionKind { return k.gvr().GroupVersion().WithKind(k.name) }

// ref names an object in either twin.
type ref struct {
	kind kind
	name string
}

func (r ref) String() string { return fmt.Sprintf("%s %q", r.kind.name, r.name) }

// identity is how well a release's objects say whose they are.
type identity string

const (
	declared         identity = ""
	guessed          identity = "app.kubernetes.io/instance"
	guessedPerObject identity = "an app.kubernetes.io/instance for each object"
	unowned          identity = "nothing"
)

// values are what a release's manifests are rendered from. Every pod has the
// labels app=w and rev=<the release's id>.
type values struct {
	kind     kind
	image    string
	replicas int
	recreate bool
	budget   bool
	// sharedSelector leaves rev out of the workload's selector.
	sharedSelector bool
	// serves is the rev in the Service's selector, if it has one.
	serves        string
	secondService bool
	// tiered gives the pods and the Service's selector tier=new, as a later chart might. With leader, it selects role=leader.
	tiered, leader bool
	// withoutWorkload leaves out the workload.
	withoutWorkload               bool
	workloadSuffix, serviceSuffix string
}

// release is one application, through all its changes of name and tool.
type release struct {
	id, name    string
	formerNames []string
	// uninstalledNames are the names of earlier installs. An install under a new name is another release to berth.
	uninstalledNames []string
	tool             tool
	handedOver       bool
	identity         identity
	values
	// waits is set if its pods wait for a Job.
	waits bool

	// keepsOldHelmName lists what was left behind when Argo CD took over, which does not change Helm's annotation.
	keepsOldHelmName []ref

	// past holds the values before each upgrade, for a rollback.
	past []values
	// applied holds what was last written for each object that the release has.
	applied map[ref]manifest
}

// manifest is one object as a tool sends it.
type manifest struct {
	ref
	tool tool
	// release is the name that the release had then.
	release string
	object  *unstructured.Unstructured
}

func (r *release) workload() ref { return ref{r.kind, "app-" + r.id + r.workloadSuffix} }
func (r *release) service() ref  { return ref{services, "web-" + r.id + r.serviceSuffix} }

// selector returns a selector in YAML's flow style.
func selector(rev string) string {
	if rev == "" {
		return "{app: w}"
	}
	return "{app: w, rev: " + rev + "}"
}

func (r *release) podLabels() string { return r.withTier(selector(r.id)) }

func (r *release) serviceSelector() string {
	if r.leader {
		return r.withTier(strings.Replace(selector(r.serves), "}", ", role: leader}", 1))
	}
	return r.withTier(selector(r.serves))
}

func (r *release) withTier(labels string) string {
	if r.tiered {
		return strings.Replace(labels, "}", ", tier: new}", 1)
	}
	return labels
}

func (r *release) workloadSelector() string {
	if r.sharedSelector {
		return selector("")
	}
	return selector(r.id)
}

// manifests renders the release, in Helm's order.
func (r *release) manifests() []manifest {
	const service = "{clusterIP: None, ports: [{port: 80}], selector: %s}"
	var all []manifest
	if r.budget {
		all = append(all, r.render(ref{budgets, "budget-" + r.id}, "{maxUnavailable: 1, selector: {matchLabels: {app: w}}}"))
	}
	all = append(all, r.render(r.service(), fmt.Sprintf(service, r.serviceSelector())))
	if r.secondService {
		all = append(all, r.render(ref{services, "extra-" + r.id}, fmt.Sprintf(service, selector(""))))
	}
	if r.withoutWorkload {
		return all
	}

	spec := fmt.Sprintf(`
selector: {matchLabels: %s}
template:
  metadata: {labels: %s, annotations: {%s: %s, %s}}
  spec: {automountServiceAccountToken: false, containers: [{name: app, image: %q}]}
`, r.workloadSelector(), r.podLabels(), ownerKey, r.id, r.waitAnnotation(), r.image)
	if r.kind != daemonSets {
		spec += fmt.Sprintf("replicas: %d\n", r.replicas)
	}
	if r.kind == deployments && r.recreate {
		spec += "strategy: {type: Recreate}\n"
	}
	return append(all, r.render(r.workload(), spec))
}

// isDeployed reports whether the release's objects were last written from its present manifests, and by its present tool.
func (r *release) isDeployed() bool {
	manifests := r.manifests()
	return len(manifests) == len(r.applied) && !slices.ContainsFunc(manifests, func(m manifest) bool {
		last := r.applied[m.ref]
		return last.tool != m.tool || !reflect.DeepEqual(last.object, m.object)
	})
}

// leftBehind reports whether an object was last written under a former name, as after a rename that was refused half-way.
func (r *release) leftBehind(target ref) bool {
	return slices.Contains(r.formerNames, r.applied[target].release) || slices.Contains(r.keepsOldHelmName, target)
}

func (r *release) render(target ref, spec string) manifest {
	o := &unstructured.Unstructured{}
	o.SetGroupVersionKind(target.kind.gvk())
	o.SetName(target.name)
	var fields map[string]any
	if err := yaml.Unmarshal([]byte(spec), &fields); err != nil {
		panic(err)
	}
	o.Object["spec"] = fields

	labels, annotations := map[string]string{"app": "w"}, map[string]string{ownerKey: r.id}
	switch {
	case r.tool.isHelm():
		labels["app.kubernetes.io/managed-by"] = "Helm"
		annotations["meta.helm.sh/release-name"] = r.name
	case r.tool == argoCD:
		annotations["argocd.argoproj.io/tracking-id"] = fmt.Sprintf("%s:%s/%s:%s/%s", r.name, target.kind.group, target.kind.name, namespaceMark, target.name)
	case r.identity == declared:
		annotations["berth.dev/release"] = r.name
	case r.identity == guessed:
		labels["app.kubernetes.io/instance"] = r.name
	case r.identity == guessedPerObject:
		labels["app.kubernetes.io/instance"] = r.name + "-" + target.name
	}
	if r.tool.isHelm() {
		annotations["meta.helm.sh/release-namespace"] = namespaceMark
	}
	o.SetLabels(labels)
	o.SetAnnotations(annotations)
	return manifest{target, r.tool, r.name, o}
}

// describe says what an install brings.
func (r *release) describe() string {
	text := fmt.Sprintf("%s %s, %s %s, pods %s", r.service(), r.serviceSelector(), r.workload(), r.workloadSelector(), r.podLabels())
	if r.withoutWorkload {
		text = fmt.Sprintf("%s %s, and no workload", r.service(), r.serviceSelector())
	} else if r.kind != daemonSets {
		text += fmt.Sprintf(" x%d", r.replicas)
	}
	if r.kind == deployments && r.recreate {
		text += ", Recreate"
	}
	if r.budget {
		text += ", a budget {app: w}"
	}
	if r.waits {
		text += ", waiting for a Job that is then deleted"
	}
	if r.identity != declared {
		text += ", named by " + string(r.identity)
	}
	return text
}
