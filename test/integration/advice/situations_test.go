//go:build integration

package advice_test

import (
	"fmt"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/validate"
)

type objects = []fixture.Object

// situation is a namespace that has a finding of a rule, with so many fixes.
type situation struct {
	rule  validate.Rule
	fixes int
	// level is set for the rule, if it is not empty.
	level string
	// before predates berth, and under came in mode enforce.
	before, under objects
	// write is a release whose last object gets the finding. Without one, the audit gives it.
	write objects
	// keeps names, for a Service, the pods that it must have afterwards.
	keeps map[string][]string
	// enforceMends is true if that mode leaves nothing to find.
	enforceMends bool
}

func serving(o fixture.Object, port int) fixture.Object {
	return o.Set(o.Kind.PodPath("spec.containers"), []map[string]any{{"name": "app", "image": "app:1", "ports": []map[string]int{{"containerPort": port}}}})
}

func situations() map[string]situation {
	service, red, blue := fixture.Service("red", "app=w"), fixture.Deployment("red", "app=w"), fixture.Deployment("blue", "app=w")
	of := func(kind *object.Kind, labels string) fixture.Object { return fixture.New(kind, "x", labels).Of("red") }
	plain := fixture.New
	own := map[string][]string{"red": {"red-"}}
	guessed := func(o fixture.Object) fixture.Object {
		return o.Labelled(fmt.Sprint("app.kubernetes.io/instance=", o.Name))
	}
	sameApp := &metav1.LabelSelector{MatchLabels: map[string]string{"app": "w"}}
	keepsApart := corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{{LabelSelector: sameApp, TopologyKey: corev1.LabelHostname}},
	}}
	scaler := of(object.Autoscaler, "").Set("spec", autoscalingv2.HorizontalPodAutoscalerSpec{
		MaxReplicas: 2, ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: "red"},
	})
	return map[string]situation{
		"pods under an old Service": {rule: validate.RuleService, fixes: 2, before: objects{service, red}, write: objects{blue}, keeps: own},
		"two old releases":          {rule: validate.RuleService, fixes: 3, before: objects{service, red, blue}, keeps: own},
		"a bare Pod of its own":     {rule: validate.RuleService, fixes: 2, before: objects{service, of(object.Pod, "app=w"), blue}, keeps: map[string][]string{"red": {"x"}}},
		"unowned pods too": {rule: validate.RuleService, fixes: 2, before: objects{service, red, plain(object.Deployment, "spare", "app=w"), blue},
			keeps: map[string][]string{"red": {"red-", "spare-"}}},
		"an operator's pods": {rule: validate.RuleService, fixes: 2, before: objects{service, plain(object.Pod, "db", "app=w,db=main").Operated(), blue},
			keeps: map[string][]string{"red": {"db"}}},
		"no pods of its own": {rule: validate.RuleService, fixes: 1, before: objects{service, blue}, keeps: map[string][]string{"red": {"blue-"}}},
		"a new Service":      {rule: validate.RuleService, fixes: 2, before: objects{blue}, under: objects{red}, write: objects{service}, keeps: own, enforceMends: true},
		"a guess": {rule: validate.RuleService, fixes: 1, before: objects{guessed(plain(object.Service, "red", "app=w")), guessed(plain(object.Deployment, "manager", "app=w"))},
			keeps: map[string][]string{"red": {"manager-"}}},
		"a name that is taken": {rule: validate.RuleService, fixes: 1, under: objects{service, red, service.Of("new"), red.Of("new")},
			write: objects{red.Named("fresh").Marked(object.Stamp, "red")}, keeps: own},
		"a name that was taken": {rule: validate.RuleService, fixes: 2, keeps: map[string][]string{"red": {"fresh-"}}, before: objects{
			red.Marked(object.Stamp, "red").Of("new"), fixture.Deployment("red", "app=w,own=fresh").Named("fresh").Marked(object.Stamp, "red"), service.Marked(object.Narrow, "red")}},

		"a name that was taken while berth was absent": {rule: validate.RuleService, fixes: 2, keeps: map[string][]string{"red": {"fresh-"}}, before: objects{
			red.Marked(object.Stamp, "red").Of("new"), fixture.Deployment("red", "app=w,own=fresh").Named("fresh"), service}},
		"a new Service under a name that is taken": {rule: validate.RuleService, fixes: 1, under: objects{service, red, service.Of("new"), red.Of("new")},
			write: objects{red.Named("fresh"), service.Named("fresh")}, keeps: own},

		"a budget":        {rule: validate.RuleDisruptionBudget, fixes: 3, before: objects{of(object.PodDisruptionBudget, "app=w"), red, blue}},
		"a NetworkPolicy": {rule: validate.RuleNetworkPolicy, fixes: 2, before: objects{of(object.NetworkPolicy, "app=w"), red, blue}},
		"a running Deployment": {rule: validate.RuleWorkload, fixes: 1, before: objects{fixture.Service("red", "app=w,own=red"), red.Pods("app=w,own=red"), blue.Selecting("own=blue").Pods("app=w,own=blue")},
			keeps: own},
		"a running StatefulSet": {rule: validate.RuleWorkload, before: objects{of(object.StatefulSet, "app=w"), fixture.Deployment("blue", "app=w,own=blue")}},
		"a new workload":        {rule: validate.RuleWorkload, fixes: 1, level: "enforce", before: objects{fixture.Deployment("blue", "app=w,own=blue")}, write: objects{red}},

		"a wrong label":             {rule: validate.RuleLabel, fixes: 1, before: objects{service, red.Pods("app=w,instance=7")}, keeps: own},
		"one that selectors demand": {rule: validate.RuleLabel, fixes: 1, write: objects{fixture.Service("red", "instance=7"), fixture.Deployment("red", "instance=7")}, keeps: own},

		"unowned pods": {rule: validate.RuleUnowned, fixes: 1, before: objects{service, red, plain(object.Deployment, "spare", "app=w,spare=1")},
			keeps: map[string][]string{"red": {"red-", "spare-"}}},
		"an unowned Service": {rule: validate.RuleUnowned, fixes: 1, before: objects{plain(object.Service, "red", "app=w"), red}, keeps: own},
		"one that fronts two": {rule: validate.RuleUnowned, fixes: 1, before: objects{plain(object.Service, "front", "app=w")}, under: objects{red, blue},
			keeps: map[string][]string{"front": {"red-", "blue-"}}},

		"a canary": {rule: validate.RuleLeftOut, fixes: 1, under: objects{service, red, blue}, keeps: map[string][]string{"red": {"red-", "blue-"}}},
		"a canary beside a third release": {rule: validate.RuleLeftOut, fixes: 1, keeps: map[string][]string{"red": {"red-", "try-"}, "blue": {"blue-"}},
			under: objects{service, red, fixture.Service("blue", "app=w"), blue, fixture.Deployment("red-canary", "app=w,track=canary").Named("try")}},
		"a front":                   {rule: validate.RuleCutOff, fixes: 1, under: objects{fixture.Service("edge", "app=w"), red, blue}, keeps: map[string][]string{"edge": {"red-", "blue-"}}},
		"pods that name no release": {rule: validate.RuleCutOff, fixes: 1, under: objects{blue, service, plain(object.Deployment, "red", "app=w")}, keeps: own},
		"an operator's pods beside a release": {rule: validate.RuleCutOff, fixes: 1, under: objects{blue, service, plain(object.Pod, "db", "app=w,db=main").Operated()},
			keeps: map[string][]string{"red": {"db"}}},

		"a template that lost the label": {rule: validate.RuleMissingLabel, fixes: 2, before: objects{red, blue.Marked(object.Stamp, "blue"), service.Marked(object.Narrow, "red")}, keeps: own},

		"a workload that has moved in": {rule: validate.RuleMissingLabel, fixes: 1, keeps: map[string][]string{"red": {"red-", "try-"}}, under: objects{
			service, red, blue, fixture.Deployment("try", "app=w,track=try"), fixture.Deployment("try", "app=w,track=try").Of("red")}},
		"a StatefulSet that has moved in": {rule: validate.RuleMissingLabel, under: objects{
			service, red, blue, of(object.StatefulSet, "app=w,track=try").Of("try"), of(object.StatefulSet, "app=w,track=try")}},

		"a worker":         {rule: validate.RuleMixedBackends, fixes: 2, before: objects{service, serving(red.Pods("app=w,tier=web"), 80), red.Named("worker")}, keeps: own},
		"a subchart twice": {rule: validate.RuleMixedBackends, fixes: 1, before: objects{service, red, service.Named("second"), red.Named("second")}, keeps: own},
		"two with no release": {rule: validate.RuleUnownedOverlap, fixes: 1, keeps: map[string][]string{"ant": {"ant-"}}, before: objects{
			plain(object.Service, "ant", "app=w"), plain(object.Deployment, "ant", "app=w"), plain(object.Service, "bee", "app=w"), plain(object.Deployment, "bee", "app=w")}},
		"an anti-affinity": {rule: validate.RulePlacement, fixes: 1, before: objects{blue, red.Set("spec.template.spec.affinity", keepsApart)}},
		"a peer": {rule: validate.RuleNetworkPolicy, fixes: 1, before: objects{red.Pods("app=w,own=red"), blue,
			of(object.NetworkPolicy, "own=red").Set("spec.ingress", []networkingv1.NetworkPolicyIngressRule{{From: []networkingv1.NetworkPolicyPeer{{PodSelector: sameApp}}}})}},
		"an autoscaler": {rule: validate.RuleAutoscaler, before: objects{red, red.Named("worker").Pods("app=w,tier=worker").Selecting("tier=worker"), scaler}},
		"two budgets":   {rule: validate.RuleEviction, before: objects{red, of(object.PodDisruptionBudget, "app=w"), of(object.PodDisruptionBudget, "app=w").Named("y")}},
		"a near miss":   {rule: validate.RuleNoMatch, before: objects{fixture.Deployment("red", "app=shop"), fixture.Service("red", "app=shap")}},

		"a monitor":  {rule: validate.RuleMonitor, fixes: 1, before: objects{of(object.PodMonitor, "app=w"), red, blue}},
		"no release": {rule: validate.RuleReleaseRequired, fixes: 1, level: "enforce", write: objects{plain(object.Deployment, "x", "app=w")}},
	}
}
