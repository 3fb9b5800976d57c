// Command berth audits, maps and fixes collisions between releases, in manifests or in a cluster.
package main

import (
	"os"

	"github.com/berth-project/berth/internal/cli"
)

func main() { os.Exit(cli.Main()) }
