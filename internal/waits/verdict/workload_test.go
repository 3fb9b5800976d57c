package verdict

import (
	"testing"

	"github.com/tidwall/gjson"
	"sigs.k8s.io/yaml"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/wait"
)

func TestReadWorkload(t *testing.T) {
	const available = `conditions: [{type: Available, status: "True"}]`
	for _, c := range []struct {
		kind   *index.Kind
		object string
		want   status
	}{
		{index.Deployment, `{spec: {replicas: 4}, status: {availableReplicas: 3, ` + available + `}}`, ready},
		{index.Deployment, `{spec: {replicas: 4}, status: {availableReplicas: 2}}`, unavailable},
		{index.Deployment, `{spec: {replicas: 1}, status: {` + available + `}}`, unavailable},
		{index.Deployment, `{spec: {replicas: 0}, status: {` + available + `}}`, scaledToZero},
		{index.Deployment, `{metadata: {generation: 2}, spec: {replicas: 1}, status: {observedGeneration: 1, availableReplicas: 1}}`, unavailable},
		{index.Rollout, `{metadata: {generation: 2}, spec: {}, status: {observedGeneration: "2", availableReplicas: 1}}`, ready},
		{index.StatefulSet, `{spec: {replicas: 3}, status: {availableReplicas: 2}}`, unavailable},
		{index.StatefulSet, `{spec: {replicas: 3}, status: {availableReplicas: 3}}`, ready},
		{index.DaemonSet, `{status: {desiredNumberScheduled: 0}}`, unavailable},
		{index.DaemonSet, `{status: {desiredNumberScheduled: 0, observedGeneration: 1}}`, scaledToZero},
		{index.DaemonSet, `{status: {desiredNumberScheduled: 2, numberAvailable: 2}}`, ready},
		{index.Job, `{status: {failed: 2}}`, waiting("it has not completed")},
		{index.Job, `{status: {conditions: [{type: Failed, status: "True", reason: DeadlineExceeded}]}}`, status{wait.Failed, "it failed (DeadlineExceeded)"}},
		{index.Job, `{metadata: {deletionTimestamp: now}, status: {conditions: [{type: Complete, status: "True"}]}}`, deleting},
	} {
		raw, err := yaml.YAMLToJSON([]byte(c.object))
		if got := readWorkload(c.kind, gjson.ParseBytes(raw)); err != nil || got != c.want {
			t.Errorf("%s %s: got %v, %v; want %v", c.kind.Name, c.object, got, err, c.want)
		}
	}
}
