//go:build unix

package testcluster

import (
	"os/exec"
	"syscall"
)

// detach keeps the terminal's Ctrl-C from cmd, so that its owner decides when it ends.
func detach(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true} }
