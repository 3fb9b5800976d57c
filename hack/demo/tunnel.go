package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// tunnel stands in for the pod network. The API server asks it, by HTTP CONNECT, for a connection to a pod's address,
// as it asks Konnectivity in a managed cluster. The tunnel leads only to berth's servers on this machine.
type tunnel struct {
	server *http.Server
	// dir has the tunnel's socket, and the API server's configuration for it.
	dir string
	// addressOf returns the local address that stands for a pod's.
	addressOf func(podIP string) (address string, found bool)
}

const egressConfig = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
- name: cluster
  connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %q}}}
`

func openTunnel(ctx context.Context, addressOf func(podIP string) (string, bool)) (*tunnel, error) {
	dir, err := os.MkdirTemp("", "berth-tunnel-")
	if err != nil {
		return nil, err
	}
	t := &tunnel{dir: dir, addressOf: addressOf}
	t.server = &http.Server{Handler: t, ReadHeaderTimeout: time.Minute}
	socket := filepath.Join(dir, "socket")
	if err := os.WriteFile(t.configFile(), fmt.Appendf(nil, egressConfig, socket), 0o600); err != nil {
		return nil, errors.Join(err, t.Close())
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", socket)
	if err != nil {
		return nil, errors.Join(err, t.Close())
	}
	go t.server.Serve(listener) //nolint:errcheck // It ends with Close.
	return t, nil
}

func (t *tunnel) configFile() string { return filepath.Join(t.dir, "egress.yaml") }

// apiServerArgs have the API server call a webhook's Service at one of its endpoints, through the tunnel.
func (t *tunnel) apiServerArgs() []string {
	return []string{"--enable-aggregator-routing", "--egress-selector-config-file=" + t.configFile()}
}

func (t *tunnel) Close() error { return errors.Join(t.server.Close(), os.RemoveAll(t.dir)) }

func (t *tunnel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	address, found := t.addressOf(r.URL.Hostname())
	if !found {
		http.Error(w, "no container runs at that address", http.StatusBadGateway)
		return
	}
	pod, err := new(net.Dialer).DialContext(r.Context(), "tcp", address)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer pod.Close()
	caller, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer caller.Close()
	// An error in a copy only means that one side has hung up.
	_, _ = io.WriteString(caller, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(pod, caller)
		_ = pod.Close()
	}()
	_, _ = io.Copy(caller, pod)
}
