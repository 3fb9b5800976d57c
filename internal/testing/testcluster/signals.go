package testcluster

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// Interruptible returns the context for a program that has a cluster to clean up.
// It ends on Ctrl-C, SIGTERM or a closed terminal. A closed standard output, as in
// "make demo | head", no longer kills the program; it cannot end the context,
// because a broken socket raises the same signal.
func Interruptible() (context.Context, context.CancelFunc) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
}
