package kube_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/berth-project/berth/internal/kube"
	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
)

func newFeed(t *testing.T, o kube.Options, api http.HandlerFunc) (*kube.Feed, *index.Index) {
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	ix := fixture.Index()
	f, err := kube.New(&rest.Config{Host: server.URL}, ix, o)
	if err != nil {
		t.Fatal(err)
	}
	return f, ix
}

// The script is what a real API server cannot be made to do on cue.
func TestAStreamSurvivesWhatAnAPIServerMayDo(t *testing.T) {
	service := func(name, revision string) string {
		return string(fixture.Service(name, "app=w").In("shop").Set("metadata.resourceVersion", revision).JSON)
	}
	list := func(metadata string, items ...string) string {
		return `{"metadata":{` + metadata + `},"items":[` + strings.Join(items, ",") + `]}`
	}
	event := func(kind, object string) string { return `{"type":"` + kind + `","object":` + object + "}\n" }
	script := []struct{ query, answer string }{
		{"limit=", "<html>a proxy's page</html>"},
		{"limit=", `{"metadata":{"resourceVersion":"1"},"items":[{"metadata":`},
		{"limit=", list(`"resourceVersion":"2","continue":"next"`, service("a", "1"))},
		{"continue=next", list(`"resourceVersion":"2"`, service("b", "2"))},
		{"resourceVersion=2", event("ADDED", service("c", "3")) + event("DELETED", service("a", "4")) + `{"type":"ADD`},
		{"resourceVersion=4", event("BOOKMARK", `{"metadata":{"resourceVersion":"9"}}`)},
		{"resourceVersion=9", event("ERROR", `{"code":410,"message":"too old"}`)},
		{"limit=", list(`"resourceVersion":"20"`, service("c", "3"))},
	}
	ctx, stop := context.WithCancel(t.Context())
	var mu sync.Mutex
	var f *kube.Feed
	f, ix := newFeed(t, kube.Options{Namespaces: []string{"shop"}}, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/rollouts"):
			http.NotFound(w, r)
		case r.URL.Path == "/api/v1/namespaces/shop/services":
			mu.Lock()
			defer mu.Unlock()
			if len(script) == 0 {
				stop()
				return
			}
			step := script[0]
			if script = script[1:]; !strings.Contains(r.URL.RawQuery, step.query) || step.query == "continue=next" && f.Synced() == nil {
				t.Errorf("asked %s, want %s; synced: %v", r.URL.RawQuery, step.query, f.Synced())
			}
			_, _ = io.WriteString(w, step.answer)
		case r.URL.Query().Has("watch"):
			<-r.Context().Done()
		default:
			_, _ = io.WriteString(w, list(`"resourceVersion":"1"`))
		}
	})
	var changes []string
	f.Observe(func(c kube.Change) { changes = append(changes, fmt.Sprint(c.Name, " ", c.Raw != nil)) })
	f.Run(ctx)
	if want := []string{"a true", "b true", "c true", "a false", "c true", "b false"}; !slices.Equal(changes, want) || ix.Len(index.Service) != 1 || f.Synced() != nil {
		t.Errorf("got %v, want %v; %d Services; synced: %v", changes, want, ix.Len(index.Service), f.Synced())
	}
}

func TestModes(t *testing.T) {
	api := func(w http.ResponseWriter, r *http.Request) {
		var item string
		if r.URL.Path == "/api/v1/namespaces" && r.URL.Query().Get("fieldSelector") == "metadata.name=new" {
			item = `{"metadata":{"labels":{"berth.dev/mode":"warn"}}}`
		}
		_, _ = io.WriteString(w, `{"items":[`+item+`]}`)
	}
	everywhere, _ := newFeed(t, kube.Options{Mode: validate.ModeEnforce, Exempt: []string{"kube-system"}}, api)
	confined, _ := newFeed(t, kube.Options{Mode: validate.ModeValidate, Namespaces: []string{"new"}}, api)
	for _, c := range []struct {
		feed      *kube.Feed
		namespace string
		want      validate.Mode
	}{
		{everywhere, "new", validate.ModeWarn}, // too new for the watch
		{everywhere, "absent", validate.ModeEnforce},
		{everywhere, "kube-system", validate.ModeOff},
		{confined, "new", validate.ModeValidate},
		{confined, "other", validate.ModeOff},
	} {
		if got, _ := c.feed.Modes.Of(t.Context(), c.namespace); got != c.want {
			t.Errorf("%s is in mode %s, want %s", c.namespace, got, c.want)
		}
	}
}
