package verdict

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/wait"
)

func parsed(kind *index.Kind, text string) (*index.Document, error) {
	raw, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		return nil, err
	}
	return index.Parse(kind, raw, index.DefaultLabelKey)
}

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
		doc, err := parsed(c.kind, c.object)
		if got := readWorkload(doc); err != nil || got != c.want {
			t.Errorf("%s %s: got %v, %v; want %v", c.kind.Name, c.object, got, err, c.want)
		}
	}
}

func TestRolledOut(t *testing.T) {
	const partitioned = "spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}}"
	for _, c := range []struct {
		kind   *index.Kind
		object string
		want   bool
	}{
		{index.Deployment, `{spec: {replicas: 2}, status: {replicas: 2, updatedReplicas: 2, availableReplicas: 2}}`, true},
		{index.Deployment, `{spec: {replicas: 2}, status: {replicas: 3, updatedReplicas: 2, availableReplicas: 2}}`, false},
		{index.Deployment, `{spec: {replicas: 2}, status: {replicas: 2, updatedReplicas: 2, availableReplicas: 1}}`, false},
		{index.StatefulSet, `{spec: {replicas: 3}, status: {replicas: 3, updatedReplicas: 1, availableReplicas: 3}}`, false},
		{index.StatefulSet, `{` + partitioned + `, status: {replicas: 3, updatedReplicas: 1, availableReplicas: 3}}`, true},
		{index.DaemonSet, `{status: {desiredNumberScheduled: 2, updatedNumberScheduled: 1, numberAvailable: 2}}`, false},
		{index.DaemonSet, `{status: {desiredNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 2}}`, true},
	} {
		doc, err := parsed(c.kind, c.object)
		if got := rolledOut(doc); err != nil || got != c.want {
			t.Errorf("%s %s: got %t, %v", c.kind.Name, c.object, got, err)
		}
	}
}
