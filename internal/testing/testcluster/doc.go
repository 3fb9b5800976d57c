// Package testcluster runs a real Kubernetes control plane on loopback, for the
// integration tests, the demo and the benchmark: etcd, kube-apiserver with RBAC,
// and kube-controller-manager with the workload controllers. No container ever
// runs: a [Kubelet] binds pods and reports them ready. The programs come from
// bin/tools, which "make tools" fills.
//
// A test package starts one cluster, and each test takes a namespace of its own,
// so that tests can run in parallel:
//
//	var cluster *testcluster.Cluster
//
//	func TestMain(m *testing.M) {
//		testcluster.Main(m, func(ctx context.Context, c *testcluster.Cluster) error {
//			cluster = c
//			_, err := c.InstallBerth(ctx, "--leader-elect")
//			return err
//		})
//	}
//
//	func TestUpgrade(t *testing.T) {
//		t.Parallel()
//		ns := cluster.NamespaceBeforeBerth(t) // or cluster.Namespace(t)
//		ns.Helm(4, "install", "red", testcluster.Path("examples/hello-world"), "--wait").Must(t)
//		ns.SetMode("enforce") // berth arrives
//
//		release := cluster.Kubelet.HoldUnready(testcluster.InNamespace(ns.Name))
//		defer release()
//		result := ns.Kubectl("apply", "-f", "-").Stdin(manifest).Run(t.Context())
//		// result.Stdout, result.Stderr, result.Err
//
//		testcluster.Eventually(t, func() error {
//			if pods := ns.Endpoints("red-hello-world"); len(pods) != 2 {
//				return fmt.Errorf("endpoints are %v", pods)
//			}
//			return nil
//		})
//	}
//
// [Cluster.InstallBerth] is short for [Cluster.StartBerth] and
// [Cluster.RegisterBerth]. Use those, [Cluster.NewBerth] and [Cluster.Register]
// for several replicas, another identity, or other webhook configurations.
// Webhook configurations and API server restarts affect the whole cluster, so a
// test that changes them must not be parallel.
//
// Whatever takes a testing.TB fails the test by itself. The rest returns errors
// and serves plain programs too, which begin with [Start].
//
// Every process ends when its parent does, even if the parent is killed. Logs go
// to [Cluster.Dir]. A failed test shows the lines that name its namespace, and
// a failed run keeps the files.
package testcluster
