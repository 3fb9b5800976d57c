package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"github.com/berth-project/berth/internal/cli/live"
	"github.com/berth-project/berth/internal/kube"
	"github.com/berth-project/berth/internal/manifest"
	"github.com/berth-project/berth/internal/render"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/validate"
)

// globals are the flags that every command has.
type globals struct {
	kube   *genericclioptions.ConfigFlags
	policy validate.Policy
	// install is what the cluster has of berth. readPolicy sets it.
	install live.Install
	// connect returns the one client of a command.
	connect func() (*kube.Client, error)
}

func newGlobals(root *cobra.Command) *globals {
	g := &globals{kube: genericclioptions.NewConfigFlags(true), policy: validate.Policy{Mode: validate.ModeEnforce, Now: time.Now()}}
	g.kube.CacheDir = nil
	g.connect = sync.OnceValues(g.newClient)
	flags := root.PersistentFlags()
	g.kube.AddFlags(flags)
	// kubectl's other flags work too, but would bury berth's own in the help.
	shown := map[string]string{
		"kubeconfig": "the kubeconfig `FILE` to use",
		"context":    "the `NAME` of the kubeconfig context to use",
		"namespace":  "the `NAMESPACE` to read, which is also that of any manifest that names no namespace",
	}
	flags.VisitAll(func(f *pflag.Flag) {
		f.Usage = shown[f.Name]
		f.Hidden = f.Usage == ""
	})
	flags.StringVar(&g.policy.LabelKey, "label-key", object.DefaultLabelKey, "the `KEY` of berth's label; a cluster's own key is used unless you set this")
	complete(root, "context", func(*cobra.Command) []string {
		config, _ := g.kube.ToRawKubeConfigLoader().RawConfig() // A shell has no place for an error.
		return slices.Sorted(maps.Keys(config.Contexts))
	})
	complete(root, "namespace", func(cmd *cobra.Command) []string {
		*g.kube.Timeout = "3s"
		namespaces := map[string]kube.Namespace{}
		if cluster, err := g.connect(); err == nil {
			_ = cluster.Namespaces(cmd.Context(), "", namespaces)
		}
		return slices.Sorted(maps.Keys(namespaces))
	})
	root.PersistentPreRunE = func(*cobra.Command, []string) error { return g.validate() }
	return g
}

func (g *globals) validate() error {
	if err := g.policy.Check(); err != nil {
		return err
	}
	name := *g.kube.Namespace
	if name != "" && len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("--namespace %q is not the name of a namespace", name)
	}
	return nil
}

// complete registers the values that a shell offers for a flag.
func complete(cmd *cobra.Command, flag string, values func(*cobra.Command) []string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(flag, func(cmd *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
		return values(cmd), cobra.ShellCompDirectiveNoFileComp
	}))
}

// format is the value of --output.
type format struct {
	value   string
	choices []string
}

// addOutputFlag adds --output. The first choice is the default.
func addOutputFlag(cmd *cobra.Command, choices ...string) *format {
	f := &format{choices[0], choices}
	cmd.Flags().VarP(f, "output", "o", "the output format, one of "+strings.Join(choices, ", "))
	complete(cmd, "output", func(*cobra.Command) []string { return choices })
	return f
}

func (f *format) String() string { return f.value }

func (f *format) Type() string { return "format" }

func (f *format) Set(value string) error {
	if !slices.Contains(f.choices, value) {
		return fmt.Errorf("use one of %s", strings.Join(f.choices, ", "))
	}
	f.value = value
	return nil
}

func addStrictFlag(cmd *cobra.Command) *bool {
	return cmd.Flags().Bool("strict", false, "exit with 2 if any source could not be checked")
}

// newRenderer returns a Renderer, and adds the flag --fetch that controls it.
func newRenderer(cmd *cobra.Command, loader *manifest.Loader) *render.Renderer {
	renderer := render.New(loader)
	cmd.Flags().BoolVar(&renderer.Fetch, "fetch", false, "download remote charts, which berth otherwise does not check")
	return renderer
}

func addAllNamespacesFlag(cmd *cobra.Command, all *bool) {
	cmd.Flags().BoolVarP(all, "all-namespaces", "A", false, "read every namespace of the cluster")
}

func (g *globals) addModeFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar((*string)(&g.policy.Mode), "mode", string(validate.ModeEnforce), "the `MODE` of a namespace that has no "+object.ModeLabel+" label; a cluster's own is used unless you set this")
}

func (g *globals) addRuleFlag(cmd *cobra.Command) {
	cmd.Flags().Var(&g.policy.Levels, "rule", "set a rule's level to enforce, warn or off; may be repeated")
	complete(cmd, "rule", func(*cobra.Command) (settings []string) {
		for _, rule := range validate.Rules() {
			for _, level := range []validate.Level{validate.Enforce, validate.Warn, validate.Off} {
				settings = append(settings, fmt.Sprintf("%s=%s", rule, level))
			}
		}
		return settings
	})
}
