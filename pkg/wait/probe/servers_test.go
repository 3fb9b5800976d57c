//go:build unix

package probe

import (
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/berth-project/berth/internal/testing/testcluster"
	"github.com/berth-project/berth/pkg/wait"
)

// server runs the programs of a real database, in a folder and on a loopback port of its own.
type server struct {
	t               *testing.T
	dir, addr, port string
}

func newServer(t *testing.T) server {
	t.Helper()
	if os.Getenv("BERTH_DATABASES") == "" {
		t.Skip(`"make databases" runs this test`)
	}
	dir, err := os.MkdirTemp("", "berth-db") //nolint:usetesting // Another user cannot reach t.TempDir.
	must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	must(t, os.Chmod(dir, 0o777))
	addr, err := testcluster.FreeAddr()
	must(t, err)
	return server{t, dir, addr, addr[strings.LastIndexByte(addr, ':')+1:]}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s server) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(os.Getenv("BERTH_DATABASES"), name), args...)
	cmd.Dir = s.dir
	if os.Geteuid() == 0 { // PostgreSQL and MySQL refuse to run as root.
		const nobody = 65534
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	return cmd
}

func (s server) run(name string, args ...string) {
	s.t.Helper()
	if out, err := s.command(name, args...).CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v: %s", name, err, out)
	}
}

func (s server) start(name string, args ...string) (stop func()) {
	s.t.Helper()
	cmd := s.command(name, args...)
	cmd.Stdout, cmd.Stderr = s.t.Output(), s.t.Output()
	must(s.t, cmd.Start())
	stop = func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	}
	s.t.Cleanup(stop)
	return stop
}

// await polls until the target has this reason, or is ready for "".
func (s server) await(kind wait.Kind, reason string) {
	s.t.Helper()
	testcluster.Eventually(s.t, func() error {
		ctx, cancel := context.WithTimeout(s.t.Context(), attemptTimeout)
		defer cancel()
		return differs(Prober{}.Check(ctx, wait.Target{Kind: kind, URL: string(kind) + "://" + s.addr}), reason)
	})
}

func TestRealPostgres(t *testing.T) {
	s := newServer(t)
	must(t, os.WriteFile(filepath.Join(s.dir, "password"), []byte("secret"), 0o644))
	s.run("initdb", "--pgdata=data", "--username=app", "--auth=scram-sha-256", "--pwfile=password", "--no-sync")
	must(t, os.WriteFile(filepath.Join(s.dir, "data/standby.signal"), nil, 0o644)) // It recovers until it is promoted.
	s.start("postgres", "-D", "data", "-h", "127.0.0.1", "-p", s.port, "-k", "", "-c", "hot_standby=off")
	s.await(wait.Postgres, "the database system is not accepting connections")
	s.await(wait.TCP, "")
	s.run("pg_ctl", "promote", "--pgdata=data")
	s.await(wait.Postgres, "")
}

func TestRealMySQL(t *testing.T) {
	s := newServer(t)
	data := "--datadir=" + filepath.Join(s.dir, "data")
	s.run("mysqld", "--no-defaults", "--initialize", data)
	s.start("mysqld", "--no-defaults", data, "--bind-address=127.0.0.1", "--port="+s.port, "--socket="+filepath.Join(s.dir, "socket"),
		"--mysqlx=OFF", "--max-connections=1", "--connect-timeout=300")
	s.await(wait.MySQL, "")
	var clients []net.Conn
	testcluster.Eventually(t, func() error {
		conn, err := net.Dial("tcp", s.addr)
		must(t, err)
		clients = append(clients, conn)
		return differs(Prober{}.Check(t.Context(), wait.Target{Kind: wait.MySQL, URL: "mysql://" + s.addr}), "Too many connections")
	})
	for _, conn := range clients {
		_ = conn.Close()
	}
	s.await(wait.MySQL, "")
}

func TestRealRedis(t *testing.T) {
	s := newServer(t)
	start := func(args ...string) (stop func()) {
		return s.start("redis-server", append([]string{"--bind", "127.0.0.1", "--port", s.port}, args...)...)
	}
	stop := start("--enable-debug-command", "local")
	s.await(wait.Redis, "")
	s.run("redis-cli", "-h", "127.0.0.1", "-p", s.port, "debug", "populate", "100000")
	stop() // It saves the keys.

	stop = start("--key-load-delay", "2000", "--loading-process-events-interval-bytes", "1024")
	s.await(wait.Redis, "LOADING")
	s.await(wait.TCP, "")
	stop()

	start("--key-load-delay", "2000", "--loading-process-events-interval-bytes", "1024", "--requirepass", "secret")
	s.await(wait.Redis, "")
}
