//go:build !unix

package testcluster

import "os/exec"

func detach(*exec.Cmd) {}
