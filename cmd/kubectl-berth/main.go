// Command kubectl-berth is berth under the name that makes it "kubectl berth".
package main

import (
	"os"

	"github.com/berth-project/berth/internal/cli"
)

func main() { os.Exit(cli.Main()) }
