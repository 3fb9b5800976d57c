package validate_test

import (
	"fmt"
	"maps"

	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/release"
	"github.com/berth-project/berth/pkg/validate"
	"github.com/berth-project/berth/pkg/wait"
)

// example is what docs/rules.md shows of a rule.
type example struct {
	// situation describes, in Markdown, the objects that give the findings.
	situation string
	findings  []validate.Finding
	// checkedBy is given where the rule's definition does not tell, as for a rule that only some commands ask.
	checkedBy string
}

type examples = map[validate.Rule]example

func ruleExamples() examples {
	all := examples{}
	for _, some := range []examples{collisionExamples(), narrowedExamples(), selectorExamples(), annotationExamples(), waitExamples(), deployExamples(), chartExamples()} {
		maps.Copy(all, some)
	}
	return all
}

var (
	defaults = validate.Policy{Mode: validate.ModeEnforce, LabelKey: object.DefaultLabelKey}

	redService = fixture.Service("red", "app=web")
	redPods    = fixture.Deployment("red", "app=web")
	bluePods   = fixture.Deployment("blue", "app=web")

	// These are the same objects, as berth stores them in mode enforce.
	redNarrowed = redService.Marked(object.Narrow, "red")
	redStamped  = redPods.Marked(object.Stamp, "red")
	blueStamped = bluePods.Marked(object.Stamp, "blue")
)

func ofRed(kind *object.Kind, name, podLabels string) fixture.Object {
	return fixture.New(kind, name, podLabels).Of("red")
}

func withPort(workload fixture.Object, port string) fixture.Object {
	return with(workload, workload.Kind.PodPath("spec.containers"), `[{"name": "app", "image": "app:1", "ports": [`+port+`]}]`)
}

// created returns the webhook's findings about a new object.
func created(o fixture.Object, among ...fixture.Object) []validate.Finding {
	return scenario{write: o, among: among, unpinned: true}.judge().Findings
}

// reported returns the controller's findings about a stored selector.
func reported(selector fixture.Object, among ...fixture.Object) (findings []validate.Finding) {
	fixture.Index(append(among, selector)...).Read(fixture.Namespace, func(v index.View) {
		findings = validate.Selector(v, v.Get(selector.Kind, selector.Name), defaults).Findings
	})
	return findings
}

// audited returns the findings of an audit.
func audited(all ...fixture.Object) (findings []validate.Finding) {
	scope := validate.Scope{Document: fixture.Documents(all...), AuditOnly: validate.AuditOnlyObjects{}}
	var indexed objects
	for _, o := range all {
		if o.Kind == object.PodMonitor || o.Kind == object.Autoscaler {
			scope.AuditOnly.Add(o.Doc().Object)
		} else {
			indexed = append(indexed, o)
		}
	}
	fixture.Index(indexed...).Read(fixture.Namespace, func(v index.View) { findings = validate.Audit(v, scope, defaults).Findings })
	return findings
}

func collisionExamples() examples {
	return examples{
		validate.RuleService: {
			situation: "The release red ran before berth, and its Service selects `app=web`. You install blue, whose pods have that label too.",
			findings:  created(blueStamped, redService, redPods),
		},
		validate.RuleDisruptionBudget: {
			situation: "The release red ran before berth, and its budget selects `app=web`. You install blue, whose pods have that label too.",
			findings:  created(blueStamped, ofRed(object.PodDisruptionBudget, "red", "app=web"), redPods),
		},
		validate.RuleWorkload: {
			situation: "The Deployments of red and blue both have the selector `app=web`.",
			findings:  created(blueStamped, redStamped),
		},
		validate.RuleNetworkPolicy: {
			situation: "You create a NetworkPolicy of red's with the `podSelector` `app=web`, which blue's pods match too.",
			findings:  created(ofRed(object.NetworkPolicy, "red", "app=web"), redStamped, blueStamped),
		},
		validate.RuleUnowned: {
			situation: "red's Service selects `app=web`. You run `kubectl run debug --labels app=web`.",
			findings:  created(fixture.New(object.Pod, "debug", "app=web"), redService),
		},
		validate.RuleLabel: {
			situation: "red's chart gives its pods the label `instance: \"7\"`.",
			findings:  created(redPods.Pods("app=web,instance=7")),
		},
	}
}

func narrowedExamples() examples {
	return examples{
		validate.RuleCutOff: {
			situation: "You delete red's Deployment, while red's Service stays and blue is running.",
			findings:  audited(redNarrowed, fixture.Service("blue", "app=web").Marked(object.Narrow, "blue"), blueStamped),
		},
		validate.RuleNoPods: {
			situation: "red's pods fail their readiness probe, while blue's are ready.",
			findings:  reported(redNarrowed, redStamped, redStamped.Pod("red-1").Ready(false), blueStamped, blueStamped.Pod("blue-1")),
			checkedBy: "the webhook, the controller",
		},
		validate.RuleLeftOut: {
			situation: "You deploy a release called canary, which has pods with red's labels and no Service.",
			findings:  created(fixture.Deployment("canary", "app=web").Marked(object.Stamp, "canary"), redNarrowed, redStamped),
		},
		validate.RuleMissingLabel: {
			situation: "red's Deployment was created anew while neither berth nor the keeper saw it.",
			findings:  audited(redNarrowed, redPods, redPods.Pod("red-1"), blueStamped),
		},
		validate.RuleStaysNarrowed: {
			situation: "red and blue are running. You add a Deployment that has `app=web` and names no release.",
			findings:  reported(redNarrowed, redStamped, blueStamped, fixture.New(object.Deployment, "spare", "app=web")),
		},
		validate.RulePin: {
			situation: "You install red in a cluster whose berth has `pinSelectors: true`.",
			findings:  audited(redPods.Marked(object.Stamp|object.Pin, "red")),
		},
	}
}

func selectorExamples() examples {
	web := withPort(ofRed(object.Deployment, "web", "app=shop,tier=web"), `{"containerPort": 80}`)
	worker := ofRed(object.Deployment, "worker", "app=shop,tier=worker")
	front := ofRed(object.Service, "web", "app=shop")
	budget := ofRed(object.PodDisruptionBudget, "first", "app=web")
	keepsApart := `{"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
		{"labelSelector": {"matchLabels": {"app": "web"}}, "topologyKey": "kubernetes.io/hostname"}]}}`
	autoscaler := with(ofRed(object.Autoscaler, "red", ""), "spec.scaleTargetRef", `{"apiVersion": "apps/v1", "kind": "Deployment", "name": "red"}`)
	return examples{
		validate.RuleNoMatch: {
			situation: "red's pods have `app=shop`, and its Service selects `app=shap`.",
			findings:  audited(fixture.Service("red", "app=shap"), fixture.Deployment("red", "app=shop")),
		},
		validate.RuleMixedBackends: {
			situation: "red's Service selects `app=shop` and sends to port 80. That label is on the web server, and also on a worker that has no port.",
			findings:  audited(front, web, worker),
		},
		validate.RuleJobPods: {
			situation: "red's chart gives the same labels to its Deployment and to its migration Job.",
			findings:  audited(redService, redPods, ofRed(object.Job, "migrate", "app=web")),
		},
		validate.RuleUnownedOverlap: {
			situation: "blog and wiki were each applied with kubectl, from copies of one manifest. Both Services select `app=web`.",
			findings: audited(fixture.New(object.Service, "blog", "app=web"), fixture.New(object.Deployment, "blog", "app=web"),
				fixture.New(object.Service, "wiki", "app=web"), fixture.New(object.Deployment, "wiki", "app=web")),
		},
		validate.RuleEviction: {
			situation: "red has two budgets that both select `app=web`.",
			findings:  audited(redPods, budget, budget.Named("second")),
		},
		validate.RuleAutoscaler: {
			situation: "red has an autoscaler, and the Deployments of red and blue both have the selector `app=web`.",
			findings:  audited(redStamped, blueStamped, autoscaler),
		},
		validate.RulePlacement: {
			situation: "red's pods must not share a node with a pod that has `app=web`, and blue's pods have that label too.",
			findings:  audited(with(redStamped, "spec.template.spec.affinity", keepsApart), blueStamped),
		},
		validate.RuleMonitor: {
			situation: "red's PodMonitor selects `app=web`, which blue's pods have too.",
			findings:  audited(ofRed(object.PodMonitor, "red", "app=web"), redStamped, blueStamped),
		},
	}
}

func annotationExamples() examples {
	inNamespaceWith := func(rules string, o fixture.Object) []validate.Finding {
		return scenario{write: o, policy: defaults.With(validate.Settings{Rules: rules})}.judge().Findings
	}
	return examples{
		validate.RuleReleaseRequired: {
			situation: "The namespace enforces this rule, and you run `kubectl create deployment scratch`.",
			findings:  inNamespaceWith("release-required=enforce", fixture.New(object.Deployment, "scratch", "app=scratch")),
		},
		validate.RuleShareWith: {
			situation: "A Service has `berth.dev/share-with: blue green`.",
			findings:  created(redService.Annotated(object.ShareWithAnnotation, "blue green")),
		},
		validate.RuleWaiver: {
			situation: "A Service has `berth.dev/waive: \"service until March: a load test\"`.",
			findings:  created(redService.Annotated(object.WaiveAnnotation, "service until March: a load test")),
		},
		validate.RuleLevels: {
			situation: "The namespace has `berth.dev/rules: service=deny`.",
			findings:  inNamespaceWith("service=deny", redService),
		},
	}
}

func waitExamples() examples {
	waiting := func(o fixture.Object, targets string) fixture.Object {
		return o.Set(o.Kind.PodPath("metadata.annotations"), map[string]string{wait.ForAnnotation: targets})
	}
	web, api := ofRed(object.Deployment, "web", "app=web"), ofRed(object.Deployment, "api", "app=api")
	migrate, afterMigration := ofRed(object.Job, "migrate", "app=migrate"), waiting(web, "job/migrate")
	return examples{
		validate.RuleWait: {
			situation: "A Deployment has `berth.dev/wait-for: servce/db`.",
			findings:  created(waiting(web, "servce/db")),
		},
		validate.RuleWaitCycle: {
			situation: "api waits for web, and you make web wait for api.",
			findings:  audited(waiting(web, "deployment/api"), waiting(api, "deployment/web")),
		},
		validate.RuleWaitSidecar: {
			situation: "A Pod waits for `sidecar/istio-proxy`, and is created while Istio's injector is down.",
			findings:  created(waiting(ofRed(object.Pod, "web", "app=web"), "sidecar/istio-proxy")),
		},
		validate.RuleWaitFinished: {
			situation: "A Deployment waits for `job/migrate`, which completed in the last deploy. You deploy a new image.",
			findings:  scenario{write: afterMigration.Image("app:2"), stored: afterMigration, among: objects{migrate.Condition("Complete", "True")}}.judge().Findings,
		},
		validate.RuleWaitHook: {
			situation: "A Deployment waits for `job/migrate`, and that Job is a `post-install` hook.",
			findings:  audited(afterMigration, migrate.Annotated(object.HelmHookAnnotation, "post-install")),
		},
		validate.RuleObjectWait: {
			situation: "A Deployment waits for `job/migrate`.",
			findings:  audited(afterMigration, migrate),
		},
	}
}

// other returns a release's object of a kind that no index holds.
func other(owner, group, kind, name, spec string) *object.Document {
	raw := fmt.Appendf(nil, `{"metadata": {"name": %q, "annotations": {%q: %q}}, "spec": %s}`, name, release.HelmAnnotation, owner, spec)
	return object.ParseOther(object.ID{Group: group, Kind: kind, Namespace: fixture.Namespace, Name: name}, raw, object.DefaultLabelKey)
}

func deployExamples() examples {
	deployed := func(manifests ...*object.Document) []validate.Finding {
		return validate.CheckDeploy(validate.NewDeploy(manifests, nil), func(string) validate.Policy { return defaults })
	}
	upgrade := validate.Upgrade{Old: redPods.Doc(), New: fixture.Deployment("red", "app=shop").Doc(), LabelKey: object.DefaultLabelKey}
	hook := with(ofRed(object.Job, "migrate", "app=migrate").Annotated(object.HelmHookAnnotation, "pre-install"),
		"spec.template.spec.volumes", `[{"name": "login", "secret": {"secretName": "red-login"}}]`)
	unreadable := validate.UnreadableKind{Kind: object.NetworkPolicy, Namespace: fixture.Namespace, Reason: "you may not list networkpolicies in namespace shop"}
	return examples{
		validate.RuleImmutable: {
			situation: "An upgrade changes a Deployment's selector and pods from `app=web` to `app=shop`.",
			findings:  validate.CheckInput(validate.Input{Upgrades: []validate.Upgrade{upgrade}}, defaults),
			checkedBy: "`berth plan`, `berth check`",
		},
		validate.RuleVersionInSelector: {
			situation: "A chart puts all its labels into its Deployment's selector, `helm.sh/chart: web-1.4.0` among them.",
			findings:  created(fixture.Deployment("red", "app=web,helm.sh/chart=web-1.4.0")),
		},
		validate.RuleReference: {
			situation: "red's Service has port 80, and its Ingress sends to port 8080.",
			findings: deployed(redService.Doc(),
				other("red", "networking.k8s.io", "Ingress", "red", `{"defaultBackend": {"service": {"name": "red", "port": {"number": 8080}}}}`)),
			checkedBy: "an audit of manifests",
		},
		validate.RuleHookOrder: {
			situation: "A `pre-install` Job mounts a Secret, which is an ordinary object of the same chart.",
			findings:  deployed(hook.Doc(), other("red", "", "Secret", "red-login", "{}")),
			checkedBy: "an audit of manifests",
		},
		validate.RuleUnreadable: {
			situation: "You run `berth audit -n shop` as a user who may not list NetworkPolicies.",
			findings:  validate.CheckInput(validate.Input{Unreadable: []validate.UnreadableKind{unreadable}}, defaults),
			checkedBy: "an audit of a cluster",
		},
	}
}

func chartExamples() examples {
	type documents = []*object.Document
	// checked returns the findings about a chart called blog, whose objects for a release are those that render returns.
	checked := func(situation string, render func(release string) documents) example {
		input := validate.Input{Chart: "blog", FirstInstall: render("alpha"), SecondInstall: render("bravo"), OtherNamespace: render("alpha")}
		return example{situation: situation, findings: validate.CheckInput(input, defaults), checkedBy: "`berth check`"}
	}
	clash := validate.NameClash{Ref: redService.Named("web").Doc().Ref, First: release.Named("alpha"), Second: release.Named("bravo")}
	return examples{
		validate.RuleNameClash: {
			situation: "A chart calls its Service `web`, whatever the release is called.",
			findings:  validate.CheckInput(validate.Input{NameClashes: []validate.NameClash{clash}}, defaults),
			checkedBy: "an audit of manifests",
		},
		validate.RuleNamespaceClash: checked("A chart has a ClusterRole called `{{ .Release.Name }}-reader`.", func(name string) documents {
			return documents{other(name, "rbac.authorization.k8s.io", "ClusterRole", name+"-reader", "{}")}
		}),
		validate.RuleRouteClash: checked("A chart's Ingress has the host `blog.example.com` by default.", func(name string) documents {
			return documents{other(name, "networking.k8s.io", "Ingress", name, `{"rules": [{"host": "blog.example.com", "http": {"paths": [{"path": "/"}]}}]}`)}
		}),
		validate.RuleFixedPort: checked("A chart's Service has `nodePort: 30080`.", func(name string) documents {
			return documents{with(fixture.Service(name, "app=web"), "spec", `{"type": "NodePort", "ports": [{"port": 80, "nodePort": 30080}]}`).Doc()}
		}),
		validate.RuleFixedName: checked("A chart makes the ConfigMap `{{ .Release.Name }}-settings`, and its pods mount the ConfigMap `settings`.", func(name string) documents {
			pods := with(fixture.Deployment(name, "app=web"), "spec.template.spec.volumes", `[{"name": "settings", "configMap": {"name": "settings"}}]`)
			return documents{pods.Doc(), other(name, "", "ConfigMap", name+"-settings", "{}")}
		}),
		validate.RuleFixedHost: checked("The chart `blog` makes the Service `{{ .Release.Name }}-db`, and gives its pods `DATABASE=blog-db:80`.", func(name string) documents {
			pods := with(fixture.Deployment(name, "app=web"), "spec.template.spec.containers", `[{"name": "app", "env": [{"name": "DATABASE", "value": "blog-db:80"}]}]`)
			return documents{pods.Doc(), fixture.Service(name, "app=db").Named(name + "-db").Doc()}
		}),
	}
}
