package probe

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/berth-project/berth/pkg/wait"
)

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

func TestCheckNetworkTargets(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/up", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	mux.HandleFunc("/private", func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hunter2" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	})
	mux.Handle("/moved", http.RedirectHandler("/up", http.StatusFound))
	mux.HandleFunc("/away", func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://"+strings.Replace(r.Host, "127.0.0.1", "localhost", 1)+"/up", http.StatusFound)
	})
	mux.HandleFunc("/drop", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	plain, secure := httptest.NewServer(mux), httptest.NewUnstartedServer(mux)
	defer plain.Close()
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()

	rpc, server, checks := listen(t), grpc.NewServer(), health.NewServer()
	checks.SetServingStatus("shop.Cart", healthpb.HealthCheckResponse_NOT_SERVING)
	healthpb.RegisterHealthServer(server, checks)
	go func() { _ = server.Serve(rpc) }()
	defer server.Stop()

	closed := listen(t)
	_ = closed.Close()
	hosts := strings.NewReplacer("PLAIN", plain.Listener.Addr().String(), "TLS", secure.Listener.Addr().String(),
		"RPC", rpc.Addr().String(), "CLOSED", closed.Addr().String())

	for text, wantReason := range map[string]string{
		"dns://localhost":                     "",
		"tcp://PLAIN":                         "",
		"tcp://CLOSED":                        "connection refused",
		"http://PLAIN/up":                     "",
		"http://PLAIN/moved":                  "",
		"http://PLAIN/away":                   "it answers 302 Found",
		"http://PLAIN/private":                "it answers 401 Unauthorized",
		"http://app:hunter2@PLAIN/private":    "",
		"http://hunter2@PLAIN/drop?k=hunter2": "EOF",
		"https://TLS/up":                      "",
		"https://app:hunter2@TLS/private":     "certificate",
		"grpc://RPC":                          "",
		"grpc://RPC/shop.Cart":                "it is NOT_SERVING",
		"grpc://RPC/shop.Other":               `does not know "shop.Other"`,
		"grpc://CLOSED":                       "connection refused",
	} {
		target, err := wait.ParseTarget(hosts.Replace(text))
		if err != nil {
			t.Fatal(err)
		}
		got := Prober{}.Check(t.Context(), target)
		if (got.State == wait.Ready) != (wantReason == "") || !strings.Contains(got.Reason, wantReason) || strings.Contains(got.Reason, "hunter2") {
			t.Errorf("%s: %s (%s), want the reason %q", text, got.State, got.Reason, wantReason)
		}
	}
}

func TestCheckHangsUpOnASilentServer(t *testing.T) {
	for _, scheme := range []string{"http", "https", "grpc"} {
		silent := listen(t)
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		got := Prober{}.Check(ctx, wait.Target{Kind: wait.Kind(scheme), URL: scheme + "://" + silent.Addr().String()})
		cancel()
		if got.Reason != "it did not answer in time" {
			t.Errorf("%s: %s (%s)", scheme, got.State, got.Reason)
		}
		_ = silent.(*net.TCPListener).SetDeadline(time.Now().Add(time.Second))
		conn, err := silent.Accept()
		if err != nil {
			continue // a busy machine: the attempt ended before it dialled
		}
		_ = conn.SetDeadline(time.Now().Add(30 * time.Second))
		if _, err := io.Copy(io.Discard, conn); os.IsTimeout(err) {
			t.Errorf("%s: the connection outlives the attempt", scheme)
		}
		_ = conn.Close()
	}
}

func TestCheckReadsOnlyThisPodsVerdict(t *testing.T) {
	p := Prober{PodInfo: t.TempDir()}
	for status, want := range map[string]wait.State{
		"":                                wait.Waiting,
		"pod old\nready job/migrate":      wait.Waiting,
		"pod new\nready job/other":        wait.Waiting,
		"pod new\nready job/migrate":      wait.Ready,
		"pod new\nfailed job/migrate: no": wait.Failed,
	} {
		for name, text := range map[string]string{wait.UIDFile: "new", wait.StatusFile: status} {
			if err := os.WriteFile(filepath.Join(p.PodInfo, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if got := p.Check(t.Context(), migrate); got.State != want {
			t.Errorf("%q: %s, want %s", status, got.State, want)
		}
	}
}
