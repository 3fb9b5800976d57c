// Package version reports which build of berth is running.
package version

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// Version is set by release builds with -ldflags -X.
var Version string

// String describes the build, for example "v1.2.0 (go1.26.0 linux/amd64)".
func String() string {
	v := Version
	if info, ok := debug.ReadBuildInfo(); v == "" && ok && info.Main.Version != "(devel)" {
		v = info.Main.Version
	}
	if v == "" {
		v = "dev"
	}
	return fmt.Sprintf("%s (%s %s/%s)", v, runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
