//go:build integration

package faults_test

import (
	"context"
	"maps"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/berth-project/berth/internal/testing/load"
	"github.com/berth-project/berth/internal/testing/testcluster"
)

// bounded is what the API server passes on of warnings, and a fair bound for a refusal.
const bounded = 4096

// An answer counts as quick if it beats the webhook's timeout, whatever else the machine does.
func TestExtremeObjectsGetBoundedAnswers(t *testing.T) {
	r := newRig(t, noControllers)
	crowd := load.Labels{"tier": "crowd"}
	r.check(load.Each(t.Context(), 5000, func(ctx context.Context, i int) error {
		name := "member-" + strconv.Itoa(i)
		return r.Objects.Create(ctx, r.release(name).Deployment(load.Labels{"tier": "crowd", "app": name}))
	}))
	thousand := load.Labels{}
	for i := range 1000 {
		thousand["example.com/label-"+strconv.Itoa(i)] = strings.Repeat("v", 63)
	}
	r.create(r.release("labelled").Service(thousand), r.release("labelled").Deployment(thousand))
	r.installOldRelease()
	berth := r.replica(testcluster.BerthOptions{})
	r.register(berth.Addr)
	webhook := load.NewWebhook(r.CA, berth.Addr)

	heavy := func(pods load.Labels) client.Object {
		deployment := r.release("heavy").Deployment(pods)
		deployment.Spec.Template.Spec.Containers[0].Env = []corev1.EnvVar{{Name: "BLOB", Value: strings.Repeat("x", 3<<19)}}
		return deployment
	}
	otherThousand := maps.Clone(thousand)
	otherThousand["example.com/label-999"] = "other"
	crowdService := r.release("member-0").Service(crowd) // Its own pods lack the label, so it cannot be narrowed.

	for _, test := range []struct {
		name    string
		object  client.Object
		refused bool
	}{
		{"1.5 MiB", heavy(load.Labels{"app": "heavy"}), false},
		{"1.5 MiB that collide", heavy(oldPods), true},
		{"1,000 labels", r.release("other").Deployment(otherThousand), false},
		{"1,000 labels that collide", r.release("other").Deployment(thousand), true},
		{"a selector that is narrowed away from 5,000 workloads", r.release("new").Service(crowd), false},
		{"a selector that collides with 5,000 workloads", crowdService, true},
	} {
		t.Run(test.name, func(t *testing.T) {
			for _, route := range []string{"/mutate", "/validate"} {
				start := time.Now()
				response, err := webhook.DryRun(t.Context(), route, test.object)
				if err != nil {
					t.Fatal(err)
				}
				t.Logf("%s answered in %s", route, time.Since(start))
				if size := len(strings.Join(response.Warnings, "")); size > bounded {
					t.Errorf("%s warns with %d bytes", route, size)
				}
				if len(response.Patch) > bounded {
					t.Errorf("%s patches with %d bytes", route, len(response.Patch))
				}
			}
			switch err := r.Objects.Create(t.Context(), test.object, client.DryRunAll); {
			case !test.refused && err != nil:
				t.Errorf("the write failed: %.500v", err)
			case !test.refused:
			case err == nil || !load.IsCollision(err.Error()):
				t.Errorf("got %.500v, want a refusal", err)
			case len(err.Error()) > bounded:
				t.Errorf("the refusal has %d bytes: %.500v", len(err.Error()), err)
			}
		})
	}
}
