package load

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

// Review returns what the API server sends to a webhook when object is created.
func Review(object client.Object, dryRun bool) ([]byte, error) {
	raw, err := json.Marshal(object)
	if err != nil {
		return nil, err
	}
	gvk := object.GetObjectKind().GroupVersionKind()
	gvr, _ := meta.UnsafeGuessKindToResource(gvk)
	kind, resource := metav1.GroupVersionKind(gvk), metav1.GroupVersionResource(gvr)
	return json.Marshal(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
		Request: &admissionv1.AdmissionRequest{
			UID:  uuid.NewUUID(),
			Kind: kind, RequestKind: &kind, Resource: resource, RequestResource: &resource,
			Namespace: object.GetNamespace(), Name: object.GetName(),
			Operation: admissionv1.Create,
			UserInfo:  authenticationv1.UserInfo{Username: "admin", Groups: []string{"system:masters", "system:authenticated"}},
			Object:    runtime.RawExtension{Raw: raw},
			DryRun:    &dryRun,
			Options:   runtime.RawExtension{Raw: []byte(`{"kind":"CreateOptions","apiVersion":"meta.k8s.io/v1","fieldManager":"helm"}`)},
		},
	})
}

// Webhook calls a webhook as the API server of a cluster does: over HTTP/1.1, on
// connections that it keeps, with berth's registered timeout.
type Webhook struct {
	url    string
	client *http.Client
}

// NewWebhook returns a client of the server at addr, a host:port.
func NewWebhook(ca *testcluster.CA, addr string) *Webhook {
	return &Webhook{"https://" + addr, &http.Client{Transport: transport(ca), Timeout: 10 * time.Second}}
}

// transport speaks only HTTP/1.1, as any that has a TLS configuration of its own does.
func transport(ca *testcluster.CA) *http.Transport {
	return &http.Transport{TLSClientConfig: ca.ClientTLS(), MaxIdleConnsPerHost: 32, DisableCompression: true}
}

// Hangup closes the kept connections, so that the next call shakes hands anew.
func (w *Webhook) Hangup() { w.client.CloseIdleConnections() }

// Post sends a review to a route, and returns the answer undecoded.
func (w *Webhook) Post(ctx context.Context, route string, review []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, w.url+route, bytes.NewReader(review))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	resp, err := w.client.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s: %s", route, resp.Status, answer)
	}
	return answer, err
}

// Response decodes what Post returned.
func Response(answer []byte) (*admissionv1.AdmissionResponse, error) {
	var review admissionv1.AdmissionReview
	if err := json.Unmarshal(answer, &review); err != nil {
		return nil, err
	}
	if review.Response == nil {
		return nil, fmt.Errorf("the answer has no response: %s", answer)
	}
	return review.Response, nil
}

// DryRun asks a route about the creation of object.
func (w *Webhook) DryRun(ctx context.Context, route string, object client.Object) (*admissionv1.AdmissionResponse, error) {
	review, err := Review(object, true)
	if err != nil {
		return nil, err
	}
	answer, err := w.Post(ctx, route, review)
	if err != nil {
		return nil, err
	}
	return Response(answer)
}

// IsCollision reports whether a message is berth's refusal of a collision, as
// opposed to a failure of berth or of the way to it.
func IsCollision(message string) bool {
	return strings.Contains(message, "would send traffic to") || strings.Contains(message, "would count as its own")
}
