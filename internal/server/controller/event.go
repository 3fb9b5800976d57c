package controller

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/berth-project/berth/pkg/index"
)

// event records an Event at once. client-go's recorder would drop Events in a
// burst, such as the first pass over a cluster, and each is sent only once.
func (t *term) event(ctx context.Context, o *index.Object, eventType, reason, message string) error {
	now := metav1.Now()
	_, err := t.Events.Events(o.Namespace).Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "berth-"},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: metav1.GroupVersion{Group: o.Kind.Group, Version: o.Kind.Version}.String(),
			Kind:       o.Kind.Name, Namespace: o.Namespace, Name: o.Name, UID: types.UID(o.UID),
		},
		Type: eventType, Reason: reason, Message: message,
		Source: corev1.EventSource{Component: "berth"}, FirstTimestamp: now, LastTimestamp: now, Count: 1,
	}, metav1.CreateOptions{})
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
