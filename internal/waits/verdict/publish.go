package verdict

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"

	"github.com/berth-project/berth/pkg/wait"
)

// reconcile brings a Pod's verdict up to date, and announces what is new in an Event.
func (c *Controller) reconcile(ctx context.Context, key types.NamespacedName, events record.EventRecorder) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	c.mu.Lock()
	p := c.pods[key.Namespace][key.Name]
	if p == nil {
		c.mu.Unlock()
		return nil
	}
	v, settled := c.judge(p)
	stored := p.stored
	c.mu.Unlock()

	if len(v.Results) > 0 {
		if !settled || v.String() == stored {
			return nil
		}
		if err := c.write(ctx, key, v); apierrors.IsNotFound(err) {
			return nil
		} else if err != nil {
			return err
		}
	}
	// The queue gives a Pod to one worker at a time, and nothing else touches announced.
	if kind, reason, message := describe(v, p.network); message != p.announced {
		p.announced = message
		events.Event(&corev1.ObjectReference{APIVersion: "v1", Kind: "Pod", Namespace: key.Namespace, Name: key.Name, UID: types.UID(p.uid)},
			kind, reason, message)
	}
	return nil
}

// write goes through the status subresource, which takes annotations too: that right cannot change a
// Pod's images, and few admission webhooks stand in its way. The UID keeps it off a successor of the same name.
func (c *Controller) write(ctx context.Context, key types.NamespacedName, v wait.Verdict) error {
	patch, err := json.Marshal(map[string]metav1.ObjectMeta{"metadata": {
		UID: types.UID(v.PodUID), Annotations: map[string]string{wait.StatusAnnotation: v.String()},
	}})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	_, err = c.core.Pods(key.Namespace).Patch(ctx, key.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: "berth"}, "status")
	return err
}

func describe(v wait.Verdict, network []string) (kind, reason, message string) {
	var left, passed []string
	for _, r := range v.Results {
		switch r.State {
		case wait.Failed:
			return corev1.EventTypeWarning, "WaitFailed", fmt.Sprintf("Gave up on %s: %s", r.Target, r.Reason)
		case wait.Ready:
			passed = append(passed, r.Target.String())
		case wait.Waiting:
			left = append(left, fmt.Sprintf("%s (%s)", r.Target, r.Reason))
		}
	}
	if network != nil {
		left = append(left, fmt.Sprintf("%s (see the log of container %s)", strings.Join(network, ", "), wait.ContainerName))
	}
	if left == nil {
		return corev1.EventTypeNormal, "WaitOver", fmt.Sprintf("Ready: %.1000s", strings.Join(passed, ", "))
	}
	return corev1.EventTypeNormal, "Waiting", fmt.Sprintf("Waiting for %.1000s", strings.Join(left, ", "))
}
