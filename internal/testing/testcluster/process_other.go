//go:build !unix

package testcluster

import (
	"os"
	"os/exec"
)

func detach(*exec.Cmd) {}

func lock(*os.File) error { return nil }
