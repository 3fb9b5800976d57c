//go:build integration

package install

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/berth-project/berth/internal/testing/testcluster"
	"github.com/berth-project/berth/pkg/object"
)

func TestBadValuesAreRefused(t *testing.T) {
	t.Parallel()
	for _, tc := range []struct{ values, want string }{
		{`replicaCount: 3`, "replicaCount"},
		{`webhook: {failurPolicy: Ignore}`, "failurPolicy"},
		{`webhook: {failurePolicy: ignore}`, "failurePolicy"},
		{`webhook: {timeoutSeconds: 31}`, "timeoutSeconds"},
		{`keeper: {enabled: always}`, "enabled"},
		{`mode: strict`, "mode"},
		{`mode: on`, "mode"},
		{`mode: null`, "mode"},
		{`rules: {services: warn}`, "services"},
		{`rules: {service: refuse}`, "service"},
		{`labelKey: "my key"`, "labelKey"},
		{`labelKey: app.kubernetes.io/instance`, "charts and operators write"},
		{`wait: {cpu: 0m}`, "cpu"},
		{`replicas: 0`, "replicas"},
		{`image: {registry: ""}`, "registry"},
		{`wait: {memory: 32mb}`, "memory"},
		{`wait: {customResources: [{apiGroup: "", resources: [secrets]}]}`, "apiGroup"},
		{`wait: {customResources: [{apiGroup: "*", resources: [secrets]}]}`, "apiGroup"},
		{`wait: {customResources: [{apiGroup: example.com, resources: ["*"]}]}`, "resources"},
		{`namespaces: ["a,b"]`, "namespaces"},
		{`namespaces: [kube-system]`, `"kube-system", which is exempt`},
		{`namespaces: [shop, berth-system]`, `"berth-system", which is exempt`},
		{`ports: {metrics: 9443}`, "must differ"},
		{`certificates: {provider: secret}`, "needs certificates.secret.name"},
		{`certificates: {certManager: {issuerRef: {kind: ClusterIssuer}}}`, "name"},
		{`certificates: {secret: {caBundle: LS0tLS1CRUdJTg==}}`, "caBundle"},
		{`certificates: {secret: {caBundle: "-----BEGIN CERTIFICATE----- PRIVATE KEY"}}`, "holds a private key"},
	} {
		t.Run(tc.values, func(t *testing.T) { wantFailure(t, template(4, "--values=-").Stdin(tc.values), tc.want) })
	}
	wantFailure(t, template(3, "--set=replicaCount=3"), "replicaCount")
	wantFailure(t, template(4, "--kube-version=1.29.9"), "1.30")
	template(4, "--kube-version=v1.30.4-eks-a737599").Must(t)
}

func TestWhichNamespacesReachBerth(t *testing.T) {
	t.Parallel()
	// Each is a name, and its berth.dev/mode after a colon.
	namespaces := []string{"kube-system:enforce", "berth-system:enforce", "cert-manager", "shop", "shop:off", "shop:warn", "shop:validate", "123"}
	for values, want := range map[string]string{
		`{}`:                               "shop Fail, shop:warn Ignore, shop:validate Fail, 123 Fail",
		`exemptNamespaces: null`:           "cert-manager Fail, shop Fail, shop:warn Ignore, shop:validate Fail, 123 Fail",
		`exemptNamespaces: ["123"]`:        "cert-manager Fail, shop Fail, shop:warn Ignore, shop:validate Fail",
		`mode: warn`:                       "shop Ignore, shop:warn Ignore, shop:validate Fail, 123 Ignore",
		`mode: off`:                        "shop:warn Ignore, shop:validate Fail",
		`namespaces: [shop]`:               "shop Fail, shop:warn Fail, shop:validate Fail",
		`{namespaces: [shop], mode: warn}`: "shop Ignore, shop:warn Ignore, shop:validate Ignore",
	} {
		webhooks := webhooksIn(t, parse(t, template(4, "--values=-", "--set=keeper.enabled=true").Stdin(values).Must(t).Stdout))
		var got []string
		for _, namespace := range namespaces {
			name, mode, labelled := strings.Cut(namespace, ":")
			set := labels.Set{corev1.LabelMetadataName: name}
			if labelled {
				set["berth.dev/mode"] = mode
			}
			entries := map[admissionv1.FailurePolicyType]int{}
			for _, webhook := range webhooks {
				selector, err := metav1.LabelSelectorAsSelector(webhook.NamespaceSelector)
				check(t, err)
				if selector.Matches(set) && len(webhook.Rules) > 0 {
					entries[*webhook.FailurePolicy]++
				}
			}
			// A namespace has all the entries that fail open or none, and so with those that fail closed.
			switch open, closed := entries[admissionv1.Ignore], entries[admissionv1.Fail]; {
			case open == 5 && closed == 2:
				got = append(got, namespace+" Fail")
			case open == 5 && closed == 0:
				got = append(got, namespace+" Ignore")
			case len(entries) > 0:
				t.Errorf("with %s, %s has the entries %v", values, namespace, entries)
			}
		}
		if got := strings.Join(got, ", "); got != want {
			t.Errorf("with %s, berth gets %q, want %q", values, got, want)
		}
	}
}

// With cert-manager, an entry that an upgrade adds has no CA at first.
func TestOnlyReleasedEntriesFailClosedOrWaitLong(t *testing.T) {
	t.Parallel()
	for keeper, want := range map[string][]string{
		"true":  {"objects.mutate.berth.dev", "pods.validate.berth.dev"},
		"false": {"labelled.warn.mutate.berth.dev", "objects.mutate.berth.dev", "pods.validate.berth.dev"},
	} {
		var got []string
		for _, webhook := range webhooksIn(t, parse(t, template(4, "--set=keeper.enabled="+keeper).Must(t).Stdout)) {
			if *webhook.FailurePolicy == admissionv1.Fail || *webhook.TimeoutSeconds > 3 {
				got = append(got, webhook.Name)
			}
		}
		slices.Sort(got)
		if !slices.Equal(got, want) {
			t.Errorf("with keeper.enabled=%s they are %q, want %q", keeper, got, want)
		}
	}
}

func TestWhenTheChartHasAKeeper(t *testing.T) {
	t.Parallel()
	const (
		group    = "admissionregistration.k8s.io/"
		v1, beta = "--api-versions=" + group + "v1/MutatingAdmissionPolicy ", "--api-versions=" + group + "v1beta1/MutatingAdmissionPolicy "
	)
	for args, want := range map[string]string{
		"":                                 "",
		beta:                               "v1beta1",
		v1 + beta:                          "v1",
		v1 + "--set=keeper=null":           "v1",
		v1 + "--set=keeper.enabled=false":  "",
		v1 + "--set=webhook.enabled=false": "",
		"--set=keeper.enabled=true --kube-version=1.34.3": "v1beta1",
		"--set=keeper.enabled=true --kube-version=1.36.0": "v1",
	} {
		manifests := template(4, strings.Fields(args)...).Must(t).Stdout
		all, got := parse(t, manifests), ""
		if policy := all["MutatingAdmissionPolicy/berth"]; policy != nil {
			got = strings.TrimPrefix(policy.GetAPIVersion(), group)
			typed[admissionv1.MutatingAdmissionPolicy](t, all, "MutatingAdmissionPolicy/berth")
			typed[admissionv1.MutatingAdmissionPolicyBinding](t, all, "MutatingAdmissionPolicyBinding/berth")
		}
		if got != want {
			t.Errorf("with %q the keeper is %q, want %q", args, got, want)
		}
	}
}

func TestEverySettingTakesEffect(t *testing.T) {
	t.Parallel()
	manifests := template(4, "--values=testdata/every-setting.yaml").Must(t).Stdout
	all := parse(t, manifests)

	pod := typed[appsv1.Deployment](t, all, "Deployment/berth").Spec.Template
	server := pod.Spec.Containers[0]
	wantArgs(t, server, "--mode=warn", "--rule=unowned=off", "--rule=network-policy=enforce", "--label-key=example.com/release",
		"--pin-selectors=true", "--port=10250", "--shutdown-delay=20s", "--pprof-bind-address=127.0.0.1:6060",
		"--wait-image=registry.invalid/platform/wait:v9", "--wait-image-pull-policy=Always", "--wait-cpu=0.1", "--wait-memory=64Mi")
	if want := "registry.invalid/platform/berth:v9@sha256:" + strings.Repeat("ab", 32); server.Image != want {
		t.Errorf("the image is %s, want %s", server.Image, want)
	}
	if s := pod.Spec; *s.TerminationGracePeriodSeconds != 50 || s.PriorityClassName != "high" || !s.HostNetwork || s.Affinity == nil ||
		len(s.Tolerations) != 1 || len(s.ImagePullSecrets) != 1 || s.NodeSelector["pool"] != "system" ||
		s.TopologySpreadConstraints[0].TopologyKey != corev1.LabelTopologyZone || pod.Annotations["note"] != "a: b" {
		t.Errorf("a setting is missing from the pod:\n%s", manifests)
	}
	wantLabels := map[string]string{"app.kubernetes.io/name": "berth", "app.kubernetes.io/instance": "berth", "team": "platform"}
	if diff := cmp.Diff(wantLabels, pod.Labels); diff != "" {
		t.Errorf("podLabels must add to the selector's labels, and not replace them:\n%s", diff)
	}
	if all["PriorityClass/berth"] != nil || all["PodDisruptionBudget/berth"] != nil || all["Issuer/berth"] != nil {
		t.Errorf("an object that was switched off is there:\n%s", manifests)
	}

	for _, webhook := range webhooksIn(t, all) {
		hasOtherTimeout := len(webhook.Rules) > 0 && *webhook.TimeoutSeconds != 3
		if *webhook.FailurePolicy != admissionv1.Ignore || hasOtherTimeout {
			t.Errorf("%s has %s and %d s", webhook.Name, *webhook.FailurePolicy, *webhook.TimeoutSeconds)
		}
	}
	if annotations := all["MutatingWebhookConfiguration/berth"].GetAnnotations(); len(annotations) != 2 {
		t.Errorf("the annotations are %v, want the user's and cert-manager's", annotations)
	}

	port := func(n int32) []networkingv1.NetworkPolicyPort {
		return []networkingv1.NetworkPolicyPort{{Port: new(intstr.FromInt32(n))}}
	}
	wantIngress := []networkingv1.NetworkPolicyIngressRule{
		{Ports: port(10250), From: []networkingv1.NetworkPolicyPeer{{IPBlock: &networkingv1.IPBlock{CIDR: "192.0.2.0/24"}}}},
		{Ports: port(8080)},
	}
	if diff := cmp.Diff(wantIngress, typed[networkingv1.NetworkPolicy](t, all, "NetworkPolicy/berth").Spec.Ingress); diff != "" {
		t.Error(diff)
	}
}

func TestChartPassesLint(t *testing.T) {
	t.Parallel()
	for _, helm := range []int{3, 4} {
		cluster.Helm(helm, "lint", "--strict", chart).Must(t)
		cluster.Helm(helm, "lint", "--strict", chart, "--values", testcluster.Path("test/integration/install/testdata/every-setting.yaml")).Must(t)
	}
}

// webhooksIn returns the entries of both kinds of configuration, in the type that has all their fields.
func webhooksIn(t *testing.T, all objects) (webhooks []admissionv1.MutatingWebhook) {
	t.Helper()
	for key := range all {
		if strings.Contains(key, "WebhookConfiguration/") {
			webhooks = append(webhooks, typed[admissionv1.MutatingWebhookConfiguration](t, all, key).Webhooks...)
		}
	}
	if len(webhooks) == 0 {
		t.Fatal("there are no webhooks")
	}
	return webhooks
}

func wantArgs(t *testing.T, container corev1.Container, want ...string) {
	t.Helper()
	for _, arg := range want {
		if args := testcluster.ArgsOf(container); !slices.Contains(args, arg) {
			t.Errorf("%s is not in %q", arg, args)
		}
	}
}

func TestWhoMayReadThePolicy(t *testing.T) {
	t.Parallel()
	const gke = "--api-versions=networking.gke.io/v1 "
	for args, want := range map[string][]string{
		"":                                     {"Group system:authenticated"},
		"--set=policyReaders=null":             {"Group system:authenticated"},
		gke:                                    nil,
		"--kube-version=v1.33.1-gke.100":       nil,
		gke + "--set=policyReaders.users={ci}": {"User ci"},
		"--set=policyReaders.groups={a,b}":     {"Group a", "Group b"},
	} {
		var got []string
		if all := parse(t, template(4, strings.Fields(args)...).Must(t).Stdout); all["RoleBinding/berth-policy"] != nil {
			for _, subject := range typed[rbacv1.RoleBinding](t, all, "RoleBinding/berth-policy").Subjects {
				got = append(got, subject.Kind+" "+subject.Name)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("with %q the readers are %q, want %q", args, got, want)
		}
	}
}

func TestTheKeeperAndTheEngineKnowTheSameRuntimeLabels(t *testing.T) {
	t.Parallel()
	if !strings.Contains(readFile(t, "charts/berth/templates/_keeper_pods.tpl"), "'"+object.RuntimeLabelPattern+"'") {
		t.Errorf("the keeper lacks the pattern %s", object.RuntimeLabelPattern)
	}
}
