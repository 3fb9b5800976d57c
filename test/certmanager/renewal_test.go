//go:build integration

// Package certmanager_test runs cert-manager's controllers against the chart.
// They take minutes to compile, so only "make certmanager" runs it.
package certmanager_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/berth-project/berth/internal/testing/load"
	"github.com/berth-project/berth/internal/testing/testcluster"
)

const (
	system = "berth-system"
	host   = "berth." + system + ".svc"
)

type rig struct {
	*testcluster.Cluster
	t     *testing.T
	berth *testcluster.Berth
}

func (r rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func TestNoWriteFailsThroughARenewal(t *testing.T) {
	r := rig{Cluster: testcluster.StartFor(t, testcluster.Options{NoControllers: true}), t: t}
	r.startCertManager()
	var err error
	r.berth, err = r.NewBerth(t.Context(), testcluster.BerthOptions{})
	r.check(err)
	r.install()
	first := r.awaitSecret(nil)
	r.mount(first)
	r.check(r.berth.Restart(t.Context()))
	bundle := r.awaitBundle()
	r.check(r.SyncWebhooks(t.Context()))

	flow, finish := r.startWrites(bundle)
	flow()
	// This is what "cmctl renew" does.
	r.Kubectl("patch", "certificate/berth", "--namespace="+system, "--subresource=status", "--type=json", "--patch",
		`[{"op":"add","path":"/status/conditions/-","value":{"type":"Issuing","status":"True","reason":"ManuallyTriggered"}}]`).Must(t)
	second := r.awaitSecret(first)
	flow() // A kubelet takes a minute or so to pass the Secret on.
	renewed := r.mount(second)
	testcluster.Eventually(t, func() error {
		served, err := r.handshake(bundle)
		if err == nil && !served.Equal(renewed) {
			err = errors.New("berth still serves the old certificate")
		}
		return err
	})
	flow()
	finish()
	if !bytes.Equal(bundle, r.awaitBundle()) {
		t.Error("the renewal changed the CA")
	}
}

func (r rig) startCertManager() {
	list := exec.Command("go", "list", "-m", "-f={{.Dir}}", "github.com/cert-manager/cert-manager")
	list.Dir = "controllers"
	module, err := list.Output()
	r.check(err)
	crds := "--filename=" + filepath.Join(strings.TrimSpace(string(module)), "deploy/crds")
	r.Kubectl("create", crds).Must(r.t)
	testcluster.Eventually(r.t, func() error { return r.Kubectl("wait", "--for=condition=Established", crds).Run(r.t.Context()).Err })

	cmd := exec.Command(testcluster.Path("bin/cert-manager"))
	cmd.Env = []string{"KUBECONFIG=" + r.Kubeconfig}
	process, err := testcluster.StartProcess(cmd, filepath.Join(r.Dir, "cert-manager.log"))
	r.check(err)
	r.t.Cleanup(process.Kill)
}

// install installs the chart with its defaults. Its Service then becomes a name
// for loopback, so the API server still checks the certificate against that Service.
func (r rig) install() {
	r.Helm(4, "install", "berth", testcluster.Path("charts/berth"), "--namespace="+system, "--create-namespace").Must(r.t)
	r.Kubectl("patch", "service/berth", "--namespace="+system, "--patch", `{"spec":{"type":"ExternalName","externalName":"localhost"}}`).Must(r.t)
	_, port, _ := strings.Cut(r.berth.Addr, ":")
	for _, kind := range []string{"mutating", "validating"} {
		name := kind + "webhookconfiguration/berth"
		for webhook := range strings.FieldsSeq(r.Kubectl("get", name, "--output=jsonpath={.webhooks[*].name}").Must(r.t).Stdout) {
			r.Kubectl("patch", name, "--patch", fmt.Sprintf(`{"webhooks":[{"name":%q,"clientConfig":{"service":{"port":%s}}}]}`, webhook, port)).Must(r.t)
		}
	}
}

// awaitSecret returns the Secret that the pods mount, once it has another certificate than old.
func (r rig) awaitSecret(old *corev1.Secret) *corev1.Secret {
	name := r.Kubectl("get", "deployment/berth", "--namespace="+system, "--output=jsonpath={..secret.secretName}").Must(r.t).Stdout
	secret := &corev1.Secret{}
	testcluster.Eventually(r.t, func() error {
		err := r.Objects.Get(r.t.Context(), client.ObjectKey{Namespace: system, Name: name}, secret)
		if err == nil && old != nil && bytes.Equal(secret.Data[corev1.TLSCertKey], old.Data[corev1.TLSCertKey]) {
			err = errors.New("the certificate has not been renewed")
		}
		return err
	})
	return secret
}

// mount does the kubelet's part, and returns the certificate.
func (r rig) mount(secret *corev1.Secret) *x509.Certificate {
	crt, key := secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey]
	r.check(testcluster.MountKeyPair(r.berth.CertDir, crt, key))
	pair, err := tls.X509KeyPair(crt, key)
	r.check(err)
	return pair.Leaf
}

// awaitBundle returns the CA, once the injector has given the same one to every webhook.
func (r rig) awaitBundle() (bundle []byte) {
	testcluster.Eventually(r.t, func() error {
		var configurations admissionv1.MutatingWebhookConfigurationList
		r.check(json.Unmarshal([]byte(r.Kubectl("get", "mutatingwebhookconfiguration,validatingwebhookconfiguration",
			"--selector=app.kubernetes.io/name=berth", "--output=json").Must(r.t).Stdout), &configurations))
		bundle = configurations.Items[0].Webhooks[0].ClientConfig.CABundle
		for _, configuration := range configurations.Items {
			for _, webhook := range configuration.Webhooks {
				if len(bundle) == 0 || !bytes.Equal(bundle, webhook.ClientConfig.CABundle) {
					return fmt.Errorf("%s has the CA %q", webhook.Name, webhook.ClientConfig.CABundle)
				}
			}
		}
		return nil
	})
	return bundle
}

// handshake returns the certificate that berth serves, if the API server would accept it.
func (r rig) handshake(bundle []byte) (*x509.Certificate, error) {
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(bundle)
	conn, err := tls.Dial("tcp", r.berth.Addr, &tls.Config{RootCAs: roots, ServerName: host})
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	return conn.ConnectionState().PeerCertificates[0], nil
}

// startWrites creates Services until finish is called; flow waits for 50 more. The
// API server keeps its connection, so each write comes with a handshake of the test's own.
func (r rig) startWrites(bundle []byte) (flow, finish func()) {
	namespace := r.Namespace(r.t).Name
	ctx, stop := context.WithCancel(r.t.Context())
	var writer sync.WaitGroup
	var written atomic.Int64
	writer.Go(func() {
		for ctx.Err() == nil {
			name := fmt.Sprint("release-", written.Add(1))
			service := load.Release{Namespace: namespace, Name: name}.Service(load.Labels{"app": "web"})
			_, err := r.handshake(bundle)
			err = errors.Join(err, r.Objects.Create(context.WithoutCancel(ctx), service))
			if err != nil || service.Spec.Selector["instance"] != name {
				r.t.Errorf("%s has the selector %v: %v", name, service.Spec.Selector, err)
			}
		}
	})
	r.t.Cleanup(writer.Wait)
	flow = func() {
		goal := written.Load() + 50
		testcluster.Eventually(r.t, func() error {
			if written.Load() < goal {
				return errors.New("the writes are stuck")
			}
			return nil
		})
	}
	return flow, func() {
		stop()
		writer.Wait()
		r.t.Logf("%d writes", written.Load())
	}
}
