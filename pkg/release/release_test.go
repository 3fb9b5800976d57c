package release_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/berth-project/berth/pkg/release"
)

func TestClaims(t *testing.T) {
	const tracking = "app:apps/Deployment:shop/web"
	for name, c := range map[string]struct {
		claims release.Claims
		want   string
		source release.Source
	}{
		"nothing":                        {},
		"berth's annotation comes first": {release.Claims{Annotation: "a", Helm: "b", TrackingID: tracking, Instance: "d"}, "a", release.FromAnnotation},
		"then Helm's":                    {release.Claims{Helm: "b", TrackingID: tracking, Instance: "d"}, "b", release.FromHelm},
		"a blank annotation is absent":   {release.Claims{Annotation: " \n", Helm: "b"}, "b", release.FromHelm},
		"then Argo CD's":                 {release.Claims{TrackingID: tracking, Instance: "d"}, "app", release.FromArgoCD},
		"an app in another namespace":    {release.Claims{TrackingID: "team_" + tracking}, "team_app", release.FromArgoCD},
		"another object's tracking id":   {release.Claims{TrackingID: tracking + "2", Instance: "d"}, "d", release.FromLabels},
		"another namespace's":            {release.Claims{TrackingID: "app:apps/Deployment:other/web"}, "", release.Unowned},
		"a malformed one":                {release.Claims{TrackingID: "app"}, "", release.Unowned},
		"the instance label":             {release.Claims{Instance: "d", Helm2: "e", Heritage: "Tiller", OwnLabel: "f"}, "d", release.FromLabels},
		"release beside heritage":        {release.Claims{Helm2: "e", Heritage: "Tiller", OwnLabel: "f"}, "e", release.FromLabels},
		"release alone":                  {release.Claims{Helm2: "stable"}, "", release.Unowned},
		"berth's own label":              {release.Claims{Helm2: "stable", OwnLabel: "f"}, "f", release.FromOwnLabel},
	} {
		c.claims.Group, c.claims.Kind, c.claims.Namespace, c.claims.Name = "apps", "Deployment", "shop", "web"
		if got, source := c.claims.Release(); got.Name != c.want || source != c.source {
			t.Errorf("%s: got %q from source %d, want %q from %d", name, got.Name, source, c.want, c.source)
		}
	}
	service := release.Claims{Kind: "Service", Namespace: "shop", Name: "web", TrackingID: "app:/Service:shop/web"}
	if got, _ := service.Release(); got.Name != "app" {
		t.Errorf("a core object's tracking id gives %q", got.Name)
	}
}

func TestIdentify(t *testing.T) {
	const tracking, hook = "app:batch/Job:shop/j", "app:batch/Job:shop/"
	for want, c := range map[string]release.Claims{
		"d guessed":       {Instance: "d", Flux: "f", ApplySet: "s"},
		"f guessed":       {Flux: "f", ApplySet: "s"},
		"s guessed":       {ApplySet: "s", TrackingID: hook},
		"d":               {Instance: "d", ManagedBy: "Helm"},
		"e":               {Instance: "d", ManagedBy: "kustomize", Helm2: "e", Heritage: "Helm"},
		"own":             {Instance: "d", OwnLabel: "own"},
		"app":             {TrackingID: hook, GenerateName: "j-"},
		"moved":           {TrackingID: "moved:batch/Job:other/j", Restored: true},
		"shop, also app":  {Helm: "shop", TrackingID: tracking},
		"app, also chart": {TrackingID: tracking, Instance: "chart", ManagedBy: "Helm"},
	} {
		c.Group, c.Kind, c.Namespace, c.Name = "batch", "Job", "shop", "j"
		id := c.Identify()
		got := id.Name
		if id.Guessed {
			got += " guessed"
		}
		if id.Also.Known() {
			got += ", also " + id.Also.Name
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// Clusters store these values in immutable selectors: they can never change.
func TestLabelValuesAreStable(t *testing.T) {
	for name, want := range map[string]string{
		"web.v2_a":              "web.v2_a",
		"team/shop":             "team-shop-9b4be56421",
		"日本":                    "cf2abf0c5b",
		strings.Repeat("a", 63): strings.Repeat("a", 63),
		strings.Repeat("a", 64): strings.Repeat("a", 52) + "-ffe054fe7a",
	} {
		if got := release.Named(name).Value; got != want {
			t.Errorf("%q has the value %q, want %q", name, got, want)
		}
	}
}

func FuzzClaims(f *testing.F) {
	f.Add("", "web", "a:/Service:shop/web", "x")
	f.Add("-\n-", "", ":::", strings.Repeat("é", 200))
	f.Add("", "", "\xff._:/Service:shop/web", "")
	f.Fuzz(func(t *testing.T, annotation, helm, tracking, instance string) {
		r, source := release.Claims{
			Kind: "Service", Namespace: "shop", Name: "web",
			Annotation: annotation, Helm: helm, TrackingID: tracking, Instance: instance,
		}.Release()
		if r.Known() != (source != release.Unowned) {
			t.Errorf("%#v comes from source %d", r, source)
		}
		if problems := validation.IsValidLabelValue(r.Value); len(problems) > 0 {
			t.Errorf("%#v: %v", r, problems)
		}
		if release.Named(r.Value).Value != r.Value {
			t.Errorf("the label value %q names another release", r.Value)
		}
		if text := r.String(); strings.ContainsAny(text, "\r\n") || len(text) > 1100 {
			t.Errorf("%q is not fit for a message", text)
		}
	})
}
