//go:build integration

package isolation_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/internal/testing/testcluster"
	"github.com/berth-project/berth/pkg/object"
)

func guessed(kind *object.Kind, name, release string) fixture.Object {
	return fixture.New(kind, name, "app=w").Labelled("app.kubernetes.io/instance=" + release)
}

// tracked is an object of an Argo CD application that renders a chart as the release shop.
func (s shop) tracked(app string, o fixture.Object) fixture.Object {
	return o.Labelled("app.kubernetes.io/instance=shop,app.kubernetes.io/managed-by=Helm").
		Annotated("argocd.argoproj.io/tracking-id", fmt.Sprintf("%s:%s/%s:%s/%s", app, o.Kind.Group, o.Kind.Name, s.Name, o.Name))
}

func TestABundleWhoseObjectsCarryDifferentNames(t *testing.T) {
	t.Parallel()
	service, deployment := guessed(object.Service, "hooks", "hooks"), guessed(object.Deployment, "manager", "manager")
	for name, bundle := range map[string][]fixture.Object{
		"Service first": {service, deployment}, "Deployment first": {deployment, service}, "a declared Service": {service.Of("hooks"), deployment},
	} {
		t.Run(name, func(t *testing.T) {
			s := withBerth(t)
			s.apply(bundle...)
			s.serves("hooks", "manager-")
			s.is("deployment/manager", pin+"/"+stamp, "/manager")
		})
	}
}

func TestGuessedReleasesAreIsolatedOnceTheyServe(t *testing.T) {
	s := withBerth(t)
	for _, name := range []string{"red", "blue"} {
		s.apply(guessed(object.Service, name, name), guessed(object.Deployment, name, name))
	}
	s.serves("red", "red-")
	s.serves("blue", "blue-")
	s.is("deployments", "{.items[*].spec.selector.matchLabels.instance}", "")
}

func TestTerraformsObjectsAreJudgedButNotPatched(t *testing.T) {
	s := withBerth(t)
	create := func(objects ...fixture.Object) testcluster.Result {
		return s.Kubectl("create", "--field-manager=HashiCorp", "-f", "-").Stdin(fixture.Manifests(objects...)).Run(t.Context())
	}
	if err := create(release("red")...).Err; err != nil {
		t.Fatal(err)
	}
	s.kubectl("rollout", "restart", "deployment/red")
	s.becomes("deployment/red", revision, "2")
	s.stays("service/red", narrowing+`{.metadata.annotations.berth\.dev/added}`, "")
	s.is("deployment/red", pin+stamp, "")
	s.contains(create(fixture.Deployment("red", "app=x").Named("x").Annotated("berth.dev/wait-for", "tcp://db:1")).Stderr, `"x" does not wait`)
	s.contains(create(release("blue")...).Stderr, "denied the request", `add instance=red to the pods of Deployment "red"`)
}

// Without pins the Deployments' own selectors overlap, whichever tool deploys them. Nothing else is worth a warning.
func TestArgoTakesOverAHelmRelease(t *testing.T) {
	argoTakesOverAHelmRelease(t, `Warning: The selector of Deployment "shop" also matches the pods of Deployment "blue" (release blue). `+
		"That misleads autoscalers, but no Service.\n")
}

func argoTakesOverAHelmRelease(t *testing.T, wantWarnings string) {
	s := withBerth(t)
	s.apply(append(release("shop"), release("blue")...)...)
	s.apply(s.tracked("prod-shop", release("shop")[0]), s.tracked("prod-shop", release("shop")[1]))
	s.kubectl("delete", "deployment/shop", "--cascade=foreground")
	if warnings := s.apply(s.tracked("prod-shop", fixture.New(object.Deployment, "shop", "app=w"))); warnings != wantWarnings {
		t.Errorf("the warnings are %q, want %q", warnings, wantWarnings)
	}
	s.serves("shop", "shop-")
}

func TestArgoRendersAChartThatNamesItsRelease(t *testing.T) {
	s := withBerth(t)
	const labels = "app=w,app.kubernetes.io/instance=shop"
	app := func(name string) []fixture.Object {
		return []fixture.Object{s.tracked(name, fixture.New(object.Service, name, labels)), s.tracked(name, fixture.New(object.Deployment, name, labels))}
	}
	s.apply(app("prod")...)
	s.serves("prod", "prod-")
	s.stays("service/prod", narrowing, "")
	s.is("deployment/prod", pin, "")

	hook := s.tracked("prod", fixture.New(object.Job, "", labels)).Set("metadata.generateName", "migrate-").Annotated("argocd.argoproj.io/hook", "PreSync")
	for _, name := range []string{"", "migrate-1a2b-presync-1"} {
		s.Kubectl("create", "--dry-run=server", "-f", "-").Stdin(fixture.Manifests(hook.Named(name))).Must(t)
	}

	// A Helm name that two applications carry joins neither.
	s.apply(app("stage")[0])
	s.becomes("service/prod", narrowing, "prod")
	s.apply(app("stage")[1])
	s.serves("stage", "stage-")
	s.serves("prod", "prod-")
}

func TestAFreshReleaseCannotReachThoseThatHadItsName(t *testing.T) {
	s := withBerth(t)
	s.apply(release("old")...)
	s.apply(release("old")[0].Of("new"), release("old")[1].Of("new"))
	fresh := fixture.Service("old", "app=x").Named("fresh")
	s.apply(fresh, fixture.Deployment("old", "app=x").Named("fresh"))
	s.contains(s.refused(fresh.Selecting("app=w")), "that name is taken")
}

func TestAReleaseThatTookAnOldNameBeforeBerthCameCanBeUpgradedAndReplaced(t *testing.T) {
	s := beforeBerth(t)
	renamed := []fixture.Object{fixture.Service("new", "app=w").Marked(object.Narrow, "old"), fixture.Deployment("new", "app=w").Marked(object.Stamp, "old")}
	newcomer := fixture.Deployment("old", "app=w")
	s.apply(append(renamed, newcomer)...)
	s.SetMode("enforce")

	const warning = `does not get the pod label instance=old, because Service "new" (release new) would then select its pods`
	for _, command := range [][]string{{"apply"}, {"replace", "--force"}} {
		newcomer = newcomer.Image("app:" + command[0])
		result := s.Kubectl(append(command, "-f", "-")...).Stdin(fixture.Manifests(newcomer)).Must(t)
		s.contains(result.Stderr, warning)
		s.serves("new", "new-")
	}
}

// As a released berth stored them, which pinned and narrowed on a guess too.
func TestWhatAnEarlierBerthStoredStaysAsItIs(t *testing.T) {
	s := beforeBerth(t)
	var written, stored []fixture.Object
	for _, name := range []string{"red", "blue"} {
		for _, o := range []fixture.Object{guessed(object.Service, name, name), guessed(object.PodDisruptionBudget, name, name), guessed(object.Deployment, name, name)} {
			places := object.Narrow
			if o.Kind == object.Deployment {
				places = object.Stamp | object.Pin
			}
			written, stored = append(written, o), append(stored, o.Marked(places, name))
		}
	}
	s.Apply(fixture.Manifests(stored...), "--server-side")
	s.serves("red", "red-")
	s.serves("blue", "blue-")
	s.SetMode("enforce")
	const state = `{.items[*].metadata.generation} {.items[*].spec.selector} {.items[*].metadata.annotations.berth\.dev/added}`
	before := s.get("services,pdb,deployments", state)
	s.stays("services,pdb,deployments", state, before)
	// The annotation was never the tool's, so no apply took it away.
	for i, o := range written {
		written[i] = o.Annotated(object.AddedAnnotation, stored[i].Doc().ListedPlaces.String())
	}
	if result := s.Apply(fixture.Manifests(written...), "--server-side"); strings.Contains(result.Stderr, "Warning") {
		t.Errorf("warned: %s", result.Stderr)
	}
	s.is("services,pdb,deployments", state, before)
	s.is("deployment/red", revision, "1")
}
