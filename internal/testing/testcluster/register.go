package testcluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Registration is a set of webhook configurations in force.
type Registration struct {
	cluster *Cluster
	configs []client.Object
}

// BerthManifests returns the webhook configurations and the keeper of config/ that suit the cluster.
func (c *Cluster) BerthManifests() ([]byte, error) {
	if c.options.MutatingPolicies {
		return os.ReadFile(Path("config/keeper/manifests.yaml"))
	}
	return os.ReadFile(Path("config/webhook/manifests.yaml"))
}

// RegisterBerth registers [Cluster.BerthManifests] for the server at addr.
func (c *Cluster) RegisterBerth(ctx context.Context, addr string) (*Registration, error) {
	manifests, err := c.BerthManifests()
	if err != nil {
		return nil, err
	}
	return c.Register(ctx, addr, manifests)
}

// Register creates or replaces the webhook configurations and the keeper among
// manifests, and ignores other kinds. Each webhook's service becomes a URL with the
// same path at addr, a host:port whose certificate is from [Cluster.CA]. Register
// returns once the API server acts on them.
func (c *Cluster) Register(ctx context.Context, addr string, manifests []byte) (*Registration, error) {
	configs, err := webhookConfigurations(manifests, addr, c.CA.PEM)
	if err != nil {
		return nil, err
	}
	policies, err := admissionPolicies(manifests)
	if err != nil {
		return nil, err
	}
	if err := c.put(ctx, slices.Concat(policies, configs)); err != nil {
		return nil, err
	}
	isKeeper := func(policy client.Object) bool { return policy.GetLabels()[componentLabel] == "keeper" }
	registration := &Registration{c, slices.Concat(configs, slices.DeleteFunc(slices.Clone(policies), isKeeper))}
	if len(policies) == 0 {
		return registration, c.SyncWebhooks(ctx)
	}
	return registration, registration.sync(ctx)
}

// put creates or replaces objects.
func (c *Cluster) put(ctx context.Context, objects []client.Object) error {
	for _, object := range objects {
		stored := object.DeepCopyObject().(client.Object)
		err := c.Objects.Get(ctx, client.ObjectKeyFromObject(object), stored)
		if err == nil {
			object.SetResourceVersion(stored.GetResourceVersion())
			err = c.Objects.Update(ctx, object)
		} else {
			err = c.Objects.Create(ctx, object)
		}
		if err != nil {
			return fmt.Errorf("registering %s: %w", object.GetName(), err)
		}
	}
	return nil
}

// Remove deletes the webhook configurations and returns once the API server has let
// go of them. The keeper stays, as it does when berth is uninstalled.
func (r *Registration) Remove(ctx context.Context) error {
	for _, config := range r.configs {
		if err := r.cluster.Objects.Delete(ctx, config); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return r.sync(ctx)
}

func (r *Registration) sync(ctx context.Context) error {
	return errors.Join(r.cluster.SyncPolicies(ctx), r.cluster.SyncWebhooks(ctx))
}

// webhookConfigurations returns the webhook configurations among manifests, with each webhook redirected to addr.
func webhookConfigurations(manifests []byte, addr string, caBundle []byte) ([]client.Object, error) {
	documents, err := DecodeManifests(manifests)
	if err != nil {
		return nil, fmt.Errorf("reading webhook configurations: %w", err)
	}
	var configs []client.Object
	for _, document := range documents {
		switch document.GetKind() {
		case "MutatingWebhookConfiguration":
			config := &admissionv1.MutatingWebhookConfiguration{}
			err = runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(document.Object, config, true)
			for i := range config.Webhooks {
				redirect(&config.Webhooks[i].ClientConfig, addr, caBundle)
			}
			configs = append(configs, config)
		case "ValidatingWebhookConfiguration":
			config := &admissionv1.ValidatingWebhookConfiguration{}
			err = runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(document.Object, config, true)
			for i := range config.Webhooks {
				redirect(&config.Webhooks[i].ClientConfig, addr, caBundle)
			}
			configs = append(configs, config)
		}
		if err != nil {
			return nil, fmt.Errorf("reading webhook configurations: %w", err)
		}
	}
	if len(configs) == 0 {
		return nil, errors.New("the manifests have no webhook configuration")
	}
	return configs, nil
}

// redirect replaces a webhook's Service with a URL at addr that has the same path.
func redirect(config *admissionv1.WebhookClientConfig, addr string, caBundle []byte) {
	config.CABundle = caBundle
	if config.Service == nil {
		return
	}
	url := "https://" + addr
	if config.Service.Path != nil {
		url += *config.Service.Path
	}
	config.URL = &url
	config.Service = nil
}

// barrier is a webhook configuration that refuses one probe and calls nobody: its
// match condition fails to evaluate, with the barrier's name in the error.
const barrier = `
apiVersion: admissionregistration.k8s.io/v1
kind: %[1]sWebhookConfiguration
metadata: {name: %[2]s}
webhooks:
- name: barrier.testcluster.berth.dev
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: none, name: none}}
  rules: [{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [configmaps]}]
  objectSelector: {matchLabels: {barrier: %[2]s}}
  matchConditions: [{name: fail, expression: "object.metadata.labels['%[2]s'] == ''"}]
`

// SyncWebhooks returns once the API server acts on every change made so far to
// webhook configurations. The API server learns of changes in order, so it has seen them all
// once it acts on a configuration that is created afterwards.
func (c *Cluster) SyncWebhooks(ctx context.Context) error {
	for _, kind := range []string{"Mutating", "Validating"} {
		name := UniqueName("barrier")
		configs, err := webhookConfigurations(fmt.Appendf(nil, barrier, kind, name), c.apiAddr, c.CA.PEM)
		if err != nil {
			return err
		}
		if err := c.Objects.Create(ctx, configs[0]); err != nil {
			return err
		}
		probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "probe", Labels: map[string]string{"barrier": name}}}
		err = Poll(ctx, func() error {
			_, err := c.Client.CoreV1().ConfigMaps(metav1.NamespaceSystem).Create(ctx, probe, dryRun())
			if err == nil || !strings.Contains(err.Error(), name) {
				return errors.Join(errors.New("the API server does not act on a new webhook configuration"), err)
			}
			return nil
		})
		if err := errors.Join(err, c.Objects.Delete(ctx, configs[0])); err != nil {
			return err
		}
	}
	return nil
}

func dryRun() metav1.CreateOptions { return metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}} }
