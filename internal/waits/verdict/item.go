package verdict

import (
	"fmt"
	"strconv"
	"strings"

	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// item is all that is kept of a watched object.
type item struct {
	name       string
	deleting   bool
	conditions []condition
	// serves names the Service for which an EndpointSlice has a ready endpoint.
	serves string
}

type condition struct {
	name, status, reason string
	// stale is true if it, or the status that it is in, speaks of an earlier generation of the object.
	stale bool
}

// GetObjectMeta lets a Reflector key the item.
func (o *item) GetObjectMeta() metav1.Object { return &metav1.ObjectMeta{Name: o.name} }

// readItem takes what a Reflector holds: an API object, or an item that it has had cut down already.
func readItem(of resource, object any) *item {
	if o, ok := object.(*item); ok {
		return o
	}
	metadata := object.(metav1.Object)
	o := &item{name: metadata.GetName(), deleting: metadata.GetDeletionTimestamp() != nil}
	u, ok := object.(*unstructured.Unstructured)
	if !ok {
		return o
	}
	if of == endpointSlices {
		for _, endpoint := range mapsAt(u.Object, "endpoints") {
			// With publishNotReadyAddresses every endpoint is ready, and only serving tells the truth.
			if state, _ := endpoint["conditions"].(map[string]any); state["ready"] != false && state["serving"] != false {
				o.serves = u.GetLabels()[discoveryv1.LabelServiceName]
				break
			}
		}
		return o
	}
	whole, _, _ := unstructured.NestedFieldNoCopy(u.Object, "status", "observedGeneration")
	generation, err := strconv.ParseInt(fmt.Sprint(whole), 10, 64) // Argo Rollouts writes it as a string.
	behind := err == nil && generation < u.GetGeneration()
	for _, c := range mapsAt(u.Object, "status", "conditions") {
		name, _ := c["type"].(string)
		reason, _ := c["reason"].(string)
		observed, _ := c["observedGeneration"].(int64)
		earlier := observed != 0 && observed < u.GetGeneration()
		o.conditions = append(o.conditions, condition{
			name: name, status: fmt.Sprintf("%.20s", fmt.Sprint(c["status"])), reason: fmt.Sprintf("%.63s", reason),
			stale: earlier || behind,
		})
	}
	return o
}

// mapsAt returns the objects in a list. A custom resource may have anything there.
func mapsAt(object map[string]any, path ...string) []map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	list, _ := value.([]any)
	var found []map[string]any
	for _, element := range list {
		if m, ok := element.(map[string]any); ok {
			found = append(found, m)
		}
	}
	return found
}

// status matches a condition's name and value in any case, as "kubectl wait" does.
func (o *item) status(wanted string) status {
	if o.deleting {
		return deleting
	}
	if wanted == "" {
		return ready
	}
	for _, c := range o.conditions {
		switch {
		case !strings.EqualFold(c.name, wanted):
		case c.stale:
			return waiting("its condition is about an earlier generation")
		case strings.EqualFold(c.status, string(metav1.ConditionTrue)):
			return ready
		case c.reason != "":
			return waiting(fmt.Sprintf("its condition is %s (%s)", c.status, c.reason))
		default:
			return waiting("its condition is " + c.status)
		}
	}
	return waiting("it has no such condition yet")
}
