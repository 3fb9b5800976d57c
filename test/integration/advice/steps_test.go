//go:build integration

package advice_test

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/internal/testing/testcluster"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/validate"
)

func nameOf(ref object.Ref) string { return ref.Kind.Resource + "/" + ref.Name }

// deploy applies objects, and waits for their pods. An operator is stood in for by a ConfigMap.
func (t *trial) deploy(objects ...fixture.Object) {
	for _, o := range objects {
		if o.Doc().Owner != nil {
			uid := t.ns.Kubectl("create", "configmap", "of-"+o.Name, "--output=jsonpath={.metadata.uid}").Must(t).Stdout
			o = o.ControlledBy("v1", "ConfigMap", "of-"+o.Name, uid)
		}
		t.ns.Apply(fixture.Manifests(o))
	}
	t.settle()
}

// settle waits until every workload has rolled out.
func (t *trial) settle() {
	testcluster.Eventually(t, func() error {
		inv, _ := t.read()
		for _, item := range inv.Listed {
			isUnreadyPod := item.Kind == object.Pod && !item.Ready
			isWorkload := item.Kind.RollsOut && item.Owner == nil
			isRolledOut := isWorkload && item.Progress().Complete() && item.Progress().Observed
			isRollingOut := isWorkload && !isRolledOut
			if isUnreadyPod || isRollingOut {
				return fmt.Errorf("%s is not ready", item.Ref)
			}
		}
		return nil
	})
}

// follow takes a fix's steps, on the cluster or on what is yet to be written.
func (t *trial) follow(fix validate.Fix) {
	if len(fix.Steps) == 0 {
		t.Fatalf("the fix %q has no steps", fix.Text)
	}
	for _, step := range fix.Steps {
		if step.Do != validate.Declare && !strings.Contains(fix.Text, step.Label.Value) {
			t.Errorf("the fix %q does not name %s", fix.Text, step.Label)
		}
		switch step.Do {
		case validate.Adopt:
			command := regexp.MustCompile(`"berth (.*)"`).FindStringSubmatch(fix.Text)[1]
			cluster.Command(program, append(strings.Fields(command), "--yes")...).Must(t)
		case validate.Rename:
			for i, o := range t.write {
				t.write[i] = o.Of("another")
			}
		case validate.Relabel:
			old := regexp.MustCompile(strconv.Quote(step.Label.Key) + `:"[^"]*"`)
			for i, o := range t.write {
				t.write[i].JSON = old.ReplaceAll(bytes.Clone(o.JSON), fmt.Appendf(nil, "%q:%q", step.Label.Key, step.Label.Value))
			}
		case validate.DeployUnderNewName:
			heir := t.lastWritten(step.On)
			if step.Label.Key != "" {
				heir = edit(heir, validate.Step{Do: validate.LabelPods, Label: step.Label})
				heir = edit(heir, validate.Step{Do: validate.Select, Label: step.Label})
			}
			t.deploy(heir.Named(heir.Name + "-2"))
			t.ns.Kubectl("delete", nameOf(step.On)).Must(t)
		case validate.DeployAgainWith:
			t.ns.Kubectl("delete", nameOf(step.On), "--cascade=foreground").Must(t)
			t.deploy(t.lastWritten(step.On).Annotated(step.Label.Key, step.Label.Value))
		default:
			t.change(step)
		}
	}
}

// lastWritten returns the manifest that the situation applied last for an object.
func (t *trial) lastWritten(ref object.Ref) fixture.Object {
	written := slices.Concat(t.before, t.under)
	slices.Reverse(written)
	return written[slices.IndexFunc(written, func(o fixture.Object) bool { return o.Kind == ref.Kind && o.Name == ref.Name })]
}

func (t *trial) change(step validate.Step) {
	if i := slices.IndexFunc(t.write, func(o fixture.Object) bool { return o.Kind == step.On.Kind && o.Name == step.On.Name }); i >= 0 {
		t.write[i] = edit(t.write[i], step)
		return
	}
	patch := edit(fixture.Object{Kind: step.On.Kind, JSON: []byte("{}")}, step)
	t.ns.Kubectl("patch", nameOf(step.On), "--type=merge", "--patch="+string(patch.JSON)).Must(t)
	t.settle()
}

func edit(o fixture.Object, step validate.Step) fixture.Object {
	label := map[string]string{step.Label.Key: step.Label.Value}
	switch step.Do {
	case validate.Annotate:
		return o.Set("metadata.annotations", label)
	case validate.LabelPods:
		return o.Set(o.Kind.PodPath("metadata.labels"), label)
	case validate.Select:
		return o.Set(o.Kind.MatchLabelsPath(), label)
	default:
		port, _ := strconv.Atoi(step.Label.Value)
		return serving(o, port)
	}
}

// watchEndpoints fails the test if a Service that has endpoints is without any before stop is called.
func (t *trial) watchEndpoints() (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	events, err := cluster.Client.DiscoveryV1().EndpointSlices(t.ns.Name).Watch(ctx, metav1.ListOptions{})
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		served := map[string]bool{}
		for event := range events.ResultChan() {
			if slice, ok := event.Object.(*discoveryv1.EndpointSlice); ok {
				now := slices.ContainsFunc(slice.Endpoints, func(e discoveryv1.Endpoint) bool { return *e.Conditions.Ready })
				if served[slice.Name] && !now {
					t.Errorf("%s was left with no endpoint", slice.Name)
				}
				served[slice.Name] = now
			}
		}
	}()
	return func() {
		cancel()
		<-done
	}
}
