package main

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/berth-project/berth/internal/server"
	"github.com/berth-project/berth/internal/testing/manual"
)

func TestReferenceOfFlags(t *testing.T) {
	manual.Generated(t, "../../docs/configuration.md", "server flags", manual.Flags(command(nil).Flags()))
}

func TestABadFlagNamesTheValidValues(t *testing.T) {
	for args, want := range map[string]string{
		"--mode=warn --rule=label=off --rule=unowned=enforce --namespaces=a,b --label-key=berth.dev/instance": "<nil>",

		"--mode=strict":                          `--mode: "strict" is not a mode; use one of enforce, validate, warn, off`,
		"--rule=services=warn":                   `"services" is not a rule; use one of label, service, disruption-budget`,
		"--rule=service=deny":                    `"deny" is not a level; use one of enforce, warn, off`,
		"--port=0":                               `--port: 0 is not a port; use 1 to 65535`,
		"--label-key=a/b/c":                      `--label-key: "a/b/c" is not a label key`,
		"--label-key=app.kubernetes.io/instance": `use a key of berth's own`,
		"--namespaces=Shop":                      `--namespaces: "Shop" is not a namespace`,
		"--wait-image=":                          `--wait-image: "" is not an image`,
		"--wait-image-pull-policy=always":        `use one of Always, IfNotPresent, Never`,
		"--wait-cpu=0":                           `--wait-cpu: 0 is not more than zero`,
		"--wait-memory=lots":                     `"--wait-memory" flag: quantities must match`,
	} {
		cmd := command(func(_ context.Context, o server.Options) error { return o.Check() })
		cmd.SetArgs(strings.Fields(args))
		if err := cmd.Execute(); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", args, err, want)
		}
	}
}
