// Command webhook is berth's admission webhook server and its controllers.
// This file has only the flags and the signals. The rest starts at server.Run.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/berth-project/berth/internal/server"
	"github.com/berth-project/berth/internal/version"
	"github.com/berth-project/berth/pkg/object"
	"github.com/berth-project/berth/pkg/validate"
)

func main() {
	handler := slog.NewJSONHandler(os.Stderr, nil)
	slog.SetDefault(slog.New(handler))
	klog.SetSlogLogger(slog.Default())
	log.SetLogger(logr.FromSlogHandler(handler))

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process without the drain.
	context.AfterFunc(ctx, stop)
	if err := command(server.Run).ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "berth:", err)
		os.Exit(1)
	}
}

func command(run func(context.Context, server.Options) error) *cobra.Command {
	var o server.Options
	cpu := resource.QuantityValue{Quantity: resource.MustParse("50m")}
	memory := resource.QuantityValue{Quantity: resource.MustParse("32Mi")}
	cmd := &cobra.Command{
		Use:     "webhook",
		Short:   "Keep the releases in a Kubernetes namespace out of each other's way",
		Version: version.String(),
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			o.Wait.CPU, o.Wait.Memory = cpu.Quantity, memory.Quantity
			return run(cmd.Context(), o)
		},

		SilenceUsage: true, SilenceErrors: true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	cmd.SetVersionTemplate("berth {{.Version}}\n")
	f := cmd.Flags()
	f.SortFlags = false

	f.StringVar((*string)(&o.Mode), "mode", string(validate.ModeEnforce), "the mode of a namespace that has no berth.dev/mode label: enforce, validate, warn or off")
	f.Var(&o.Levels, "rule", "set a rule's level to enforce, warn or off; may be repeated")
	f.StringVar(&o.LabelKey, "label-key", object.DefaultLabelKey, "the key of the label that names a pod's release")
	f.BoolVar(&o.PinSelectors, "pin-selectors", false, "add berth's label to the selector of a new workload, which cannot be undone")
	f.StringVar(&o.Contact, "contact", "", "a link or a few words that end each refusal, and say where to get help")
	f.StringSliceVar(&o.Namespaces, "namespaces", nil, "serve only these namespaces, with no cluster-wide rights, and read no Namespace labels (default all)")
	f.StringSliceVar(&o.Exempt, "exempt-namespaces", []string{"kube-system", "kube-node-lease", "cert-manager", "berth-system"}, "the namespaces that berth treats as mode off; keep the list equal to what the webhooks' namespaceSelector leaves out")

	f.BoolVar(&o.Wait.Disabled, "no-waits", false, "leave out waits, so that berth needs none of their rights")
	f.StringVar(&o.Wait.Image, "wait-image", "localhost/berth-wait:dev", "the image of the init container")
	f.StringVar((*string)(&o.Wait.PullPolicy), "wait-image-pull-policy", string(corev1.PullIfNotPresent), "the init container's pull policy: Always, IfNotPresent or Never")
	f.Var(&cpu, "wait-cpu", "the init container's CPU request and limit")
	f.Var(&memory, "wait-memory", "the init container's memory request and limit")

	f.StringVar(&o.Kubeconfig, "kubeconfig", "", "the kubeconfig file (default $KUBECONFIG, ~/.kube/config or the pod's ServiceAccount)")
	f.StringVar(&o.Host, "host", "", "the address that the webhooks listen on (default all)")
	f.IntVar(&o.Port, "port", 9443, "the port of the webhooks, /mutate and /validate")
	f.StringVar(&o.CertDir, "cert-dir", "/tmp/k8s-webhook-server/serving-certs", "the folder with tls.crt and tls.key, which are read again when they change")
	f.StringVar(&o.ClientCAFile, "client-ca-file", "", "serve the webhooks only to callers with a certificate from a CA in this PEM file, which is read at each handshake (default anyone)")
	f.StringVar(&o.MetricsAddress, "metrics-bind-address", ":8080", "the address of /metrics, or 0 for none")
	f.StringVar(&o.ProbeAddress, "health-probe-bind-address", ":8081", "the address of /healthz and /readyz, or 0 for none")
	f.StringVar(&o.PprofAddress, "pprof-bind-address", "0", "the address of /debug/pprof, or 0 for none; the profiler has no authentication, so bind it to 127.0.0.1")
	f.BoolVar(&o.LeaderElect, "leader-elect", false, "run the controllers in one replica at a time; use it whenever there is more than one replica")
	f.StringVar(&o.LeaderNamespace, "leader-election-namespace", "", "the namespace of the leader's Lease (default berth's own)")
	f.DurationVar(&o.ShutdownDelay, "shutdown-delay", 5*time.Second, "how long to go on serving after SIGTERM, with /readyz failing")
	return cmd
}
