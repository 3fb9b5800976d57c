package server

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newCA(t *testing.T) (*testcluster.CA, *tls.Certificate) {
	ca, err := testcluster.NewCA()
	check(t, err)
	config, err := ca.ServerTLS()
	check(t, err)
	return ca, &config.Certificates[0]
}

func TestOnlyCallersThatTheClientCAVouchesForAreServed(t *testing.T) {
	serverCA, serving := newCA(t)
	firstCA, first := newCA(t)
	secondCA, second := newCA(t)
	file := filepath.Join(t.TempDir(), "ca.crt")
	check(t, os.WriteFile(file, firstCA.PEM, 0o600))

	config, err := tlsConfig(func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return serving, nil }, file)
	check(t, err)
	server := httptest.NewUnstartedServer(http.NotFoundHandler())
	server.Listener = tls.NewListener(server.Listener, config)
	server.Start()
	defer server.Close()
	served := func(c *tls.Certificate) bool {
		client := serverCA.ClientTLS()
		client.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return c, nil }
		response, err := (&http.Client{Transport: &http.Transport{TLSClientConfig: client}}).Get("https://" + server.Listener.Addr().String())
		return err == nil && response.Body.Close() == nil
	}

	for _, step := range []struct {
		file []byte
		want string
	}{{firstCA.PEM, "true false false"}, {secondCA.PEM, "false true false"}, {nil, "false false false"}} {
		check(t, os.WriteFile(file, step.file, 0o600))
		if got := fmt.Sprint(served(first), served(second), served(&tls.Certificate{})); got != step.want {
			t.Errorf("the first, the second and a caller with no certificate are served: %s, want %s", got, step.want)
		}
	}
	if _, err := tlsConfig(nil, file); !strings.Contains(fmt.Sprint(err), "--client-ca-file") {
		t.Errorf("starting with an empty file: %v", err)
	}
}
