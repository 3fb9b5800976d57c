package cli

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/berth-project/berth/internal/cli/inventory"
	"github.com/berth-project/berth/internal/cli/terminal"
	"github.com/berth-project/berth/internal/kube/lister"
	"github.com/berth-project/berth/pkg/index"
)

// namespace returns the namespace of objects that name none. Only a command that reads the cluster
// asks the kubeconfig, so that manifests alone give the same result on every machine.
func (g *globals) namespace(live bool) (string, error) {
	if !live {
		return cmp.Or(*g.kube.Namespace, metav1.NamespaceDefault), nil
	}
	name, _, err := g.kube.ToRawKubeConfigLoader().Namespace()
	return name, err
}

func (g *globals) connect() (*lister.Lister, error) {
	config, err := g.kube.ToRESTConfig()
	if err != nil {
		return nil, err
	}
	// With no configuration at all, client-go would try localhost:8080.
	raw, _ := g.kube.ToRawKubeConfigLoader().RawConfig()
	context := cmp.Or(*g.kube.Context, raw.CurrentContext, *g.kube.ClusterName, *g.kube.APIServer)
	if context == "" && config.Host == clientcmd.ClusterDefaults.Server {
		return nil, errors.New("no cluster is configured: set --kubeconfig or --context")
	}
	return lister.New(config)
}

// readCluster adds the namespaces to inv, showing its progress on a terminal.
func (g *globals) readCluster(cmd *cobra.Command, inv *inventory.Inventory, namespaces []string) error {
	cluster, err := g.connect()
	if err != nil {
		return err
	}
	progress := func(*index.Kind, int) {}
	if terminal.IsTerminal(cmd.ErrOrStderr()) {
		const line = "\r%-60s\r"
		progress = func(kind *index.Kind, objects int) {
			cmd.PrintErrf(line, "Read "+terminal.Count(objects, "object")+", at "+kind.Resource+"...")
		}
		defer cmd.PrintErrf(line, "")
	}
	return inv.AddCluster(cmd.Context(), cluster, namespaces, progress)
}

func warnOfUnreadable(cmd *cobra.Command, inv *inventory.Inventory) {
	for _, u := range inv.Unreadable {
		warn(cmd, u.String()+", so they are left out")
	}
}
