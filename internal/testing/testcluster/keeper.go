package testcluster

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// mutatingPolicyAPI is the version in which the API server of bin/tools serves MutatingAdmissionPolicy.
const mutatingPolicyAPI = "admissionregistration.k8s.io/v1beta1"

// componentLabel is "keeper" on the keeper's policies, and "webhook" on what goes with the webhooks.
const componentLabel = "app.kubernetes.io/component"

// HasMutatingPolicies reports whether the cluster was started with [Options.MutatingPolicies].
func (c *Cluster) HasMutatingPolicies() bool { return c.options.MutatingPolicies }

var keepersCommand = regexp.MustCompile(`denied request: .*?(kubectl patch .*? -p '[^']*'|kubectl set image .*')`)

// KeepersCommand returns the command that a refusal by the keeper prints, or "" if the text is no such refusal.
func KeepersCommand(text string) string {
	found := keepersCommand.FindAllStringSubmatch(text, -1)
	if found == nil {
		return ""
	}
	return found[len(found)-1][1] // Helm 4 first logs the message in quotes.
}

// admissionPolicies returns the policies and bindings among manifests that have componentLabel.
func admissionPolicies(manifests []byte) (policies []client.Object, err error) {
	documents, err := DecodeManifests(manifests)
	if err != nil {
		return nil, fmt.Errorf("reading admission policies: %w", err)
	}
	for _, document := range documents {
		if !strings.Contains(document.GetKind(), "AdmissionPolicy") || document.GetLabels()[componentLabel] == "" {
			continue
		}
		if strings.HasPrefix(document.GetKind(), "Mutating") {
			document.SetAPIVersion(mutatingPolicyAPI)
		}
		policies = append(policies, document)
	}
	return policies, nil
}

// validatingBarrier refuses one probe, and mutatingBarrier adds data to it.
const (
	validatingBarrier = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s, labels: {app.kubernetes.io/component: barrier}}
spec:
  matchConstraints:
    objectSelector: {matchLabels: {barrier: %[1]s}}
    resourceRules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}]
  validations: [{expression: "false", messageExpression: "'the barrier holds' + (has(object.data) ? ' a changed probe' : '')"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s, labels: {app.kubernetes.io/component: barrier}}
spec: {policyName: %[1]s, validationActions: [Deny]}
`
	mutatingBarrier = `---
kind: MutatingAdmissionPolicy
metadata: {name: %[1]s, labels: {app.kubernetes.io/component: barrier}}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    objectSelector: {matchLabels: {barrier: %[1]s}}
    resourceRules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}]
  mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/data', value: {'seen': 'yes'}}]"}}]
---
kind: MutatingAdmissionPolicyBinding
metadata: {name: %[1]s, labels: {app.kubernetes.io/component: barrier}}
spec: {policyName: %[1]s}
`
)

// SyncPolicies is [Cluster.SyncWebhooks] for admission policies, which the API server compiles once a second.
// It also waits for the schemas that a newly started API server needs before it can apply a mutating one.
func (c *Cluster) SyncPolicies(ctx context.Context) error {
	manifests, want := validatingBarrier, "the barrier holds"
	if c.options.MutatingPolicies {
		manifests += mutatingBarrier
		want += " a changed probe"
	}
	name := UniqueName("barrier")
	barriers, err := admissionPolicies(fmt.Appendf(nil, manifests, name))
	if err != nil {
		return err
	}
	if err := c.put(ctx, barriers); err != nil {
		return err
	}
	probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "probe", Labels: map[string]string{"barrier": name}}}
	err = Poll(ctx, func() error {
		_, err := c.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Create(ctx, probe, dryRun())
		if err == nil || !strings.Contains(err.Error(), want) {
			return errors.Join(errors.New("the API server does not act on a new admission policy"), err)
		}
		return nil
	})
	for _, barrier := range slices.Backward(barriers) {
		err = errors.Join(err, c.Objects.Delete(ctx, barrier))
	}
	return err
}
