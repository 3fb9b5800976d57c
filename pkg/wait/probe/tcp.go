package probe

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"time"
)

// hangUpTime is how long a silent connection must stay open.
const hangUpTime = 500 * time.Millisecond

var errHungUp = errors.New("it accepts the connection and closes it at once, as a proxy does with no server behind it")

// converse connects, and leaves it to talk to say whether the server is ready.
func converse(ctx context.Context, address string, talk func(net.Conn) error) error {
	conn, err := dialWithin(ctx)(ctx, "tcp", address)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()
	err = talk(conn)
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) {
		return errHungUp
	}
	return err
}

// staysOpen passes a server that speaks, or that waits for its client to. A mesh's proxy accepts every
// connection, and hangs up only when it has failed to reach the server.
func staysOpen(conn net.Conn) error {
	_ = conn.SetReadDeadline(time.Now().Add(hangUpTime))
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		return err
	}
	return nil
}
