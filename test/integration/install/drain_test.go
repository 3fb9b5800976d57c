//go:build integration

package install

import (
	"bufio"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

const review = `{"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
	"uid": "in-flight", "operation": "CREATE", "dryRun": true, "namespace": %q, "name": "web",
	"kind": {"version": "v1", "kind": "Service"}, "resource": {"version": "v1", "resource": "services"},
	"object": {"apiVersion": "v1", "kind": "Service", "spec": {"selector": {"app": "web"}},
		"metadata": {"name": "web", "namespace": %[1]q, "annotations": {"berth.dev/release": "red"}}}}}`

func TestShutdownFailsReadinessFirstAndFinishesRequests(t *testing.T) {
	t.Parallel()
	ns := cluster.Namespace(t)
	_, berth := install(t, fmt.Sprintf("namespaces: [%s]\nshutdownDelaySeconds: 15", ns.Name))

	stopped := make(chan error, 1)
	go func() { stopped <- berth.Stop() }()
	testcluster.Eventually(t, func() error {
		if berth.Ready(t.Context()) == nil {
			return errors.New("berth is still ready")
		}
		return nil
	})

	// A request that lacks its last byte stays in flight.
	conn, err := (&tls.Dialer{Config: cluster.CA.ClientTLS()}).DialContext(t.Context(), "tcp", berth.Addr)
	check(t, err)
	defer conn.Close()
	body := fmt.Sprintf(review, ns.Name)
	_, err = fmt.Fprintf(conn, "POST /mutate HTTP/1.1\r\nHost: berth\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n%s", len(body), body[:len(body)-1])
	check(t, err)

	service, err := cluster.Client.CoreV1().Services(ns.Name).Create(t.Context(), &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: "web", Annotations: map[string]string{"berth.dev/release": "red"}},
		Spec:       corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Selector: map[string]string{"app": "web"}},
	}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	if err != nil || service.Spec.Selector["instance"] != "red" {
		t.Fatalf("an unready berth did not narrow the Service: %v, %v", service.Spec.Selector, err)
	}

	testcluster.Eventually(t, func() error {
		probe, err := new(net.Dialer).DialContext(t.Context(), "tcp", berth.Addr)
		if err == nil {
			return errors.Join(errors.New("berth still listens"), probe.Close())
		}
		return nil
	})
	_, err = fmt.Fprint(conn, body[len(body)-1:])
	check(t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	check(t, err)
	defer response.Body.Close()
	var answer admissionv1.AdmissionReview
	check(t, json.NewDecoder(response.Body).Decode(&answer))
	if !answer.Response.Allowed || len(answer.Response.Patch) == 0 {
		t.Errorf("the request in flight got %v", answer.Response)
	}
	check(t, <-stopped)
}
