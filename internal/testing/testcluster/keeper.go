package testcluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// keeperAPI is the version in which the API server of bin/tools serves MutatingAdmissionPolicy.
const keeperAPI = "admissionregistration.k8s.io/v1beta1"

// HasKeeper reports whether the cluster was started with [Options.Keeper].
func (c *Cluster) HasKeeper() bool { return c.options.Keeper }

func (c *Cluster) registerKeeper(ctx context.Context, manifests []byte) error {
	policies, err := mutatingPolicies(manifests)
	if err != nil || len(policies) == 0 {
		return err
	}
	if err := c.put(ctx, policies); err != nil {
		return err
	}
	return c.SyncPolicies(ctx)
}

// mutatingPolicies returns the policies and their bindings among manifests, as keeperAPI.
func mutatingPolicies(manifests []byte) (policies []client.Object, err error) {
	for decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(manifests), 4096); ; {
		document := &unstructured.Unstructured{}
		if err := decoder.Decode(&document.Object); errors.Is(err, io.EOF) {
			return policies, nil
		} else if err != nil {
			return nil, fmt.Errorf("reading admission policies: %w", err)
		}
		if strings.HasPrefix(document.GetKind(), "MutatingAdmissionPolicy") {
			document.SetAPIVersion(keeperAPI)
			policies = append(policies, document)
		}
	}
}

// policyBarrier adds data to one probe.
const policyBarrier = `
kind: MutatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  reinvocationPolicy: Never
  matchConstraints:
    objectSelector: {matchLabels: {barrier: %[1]s}}
    resourceRules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}]
  mutations: [{patchType: JSONPatch, jsonPatch: {expression: "[JSONPatch{op: 'add', path: '/data', value: {'seen': 'yes'}}]"}}]
---
kind: MutatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s}
`

// SyncPolicies is [Cluster.SyncWebhooks] for MutatingAdmissionPolicies, which the
// API server compiles once a second. It also waits for the schemas that a newly
// started API server needs before it can apply any.
func (c *Cluster) SyncPolicies(ctx context.Context) error {
	name := "barrier-" + rand.String(8)
	barrier, err := mutatingPolicies(fmt.Appendf(nil, policyBarrier, name))
	if err != nil {
		return err
	}
	if err := c.put(ctx, barrier); err != nil {
		return err
	}
	probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "probe", Labels: map[string]string{"barrier": name}}}
	err = Poll(ctx, func() error {
		got, err := c.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Create(ctx, probe, dryRun())
		if err != nil || len(got.Data) == 0 {
			return errors.Join(errors.New("the API server does not act on a new admission policy"), err)
		}
		return nil
	})
	return errors.Join(err, c.Objects.Delete(ctx, barrier[1]), c.Objects.Delete(ctx, barrier[0]))
}
