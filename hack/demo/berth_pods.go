package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

const berthNamespace = "berth-system"

// berthPods runs the real server, as a process on this machine, for each pod of berth's chart.
// So scaling, upgrading and uninstalling that chart work in the sandbox as they do in a cluster.
type berthPods struct {
	cluster *testcluster.Cluster
	// byIP has the *testcluster.Berth of each pod whose server is ready, by the pod's address.
	byIP sync.Map

	// started has the server of each pod, or nil if that failed to start. Only sync uses it.
	started map[types.UID]*testcluster.Berth
}

func isBerth(pod *corev1.Pod) bool {
	return pod.Namespace == berthNamespace && pod.Labels["app.kubernetes.io/name"] == "berth"
}

// addressOf returns where the webhooks of the pod with this address listen.
func (p *berthPods) addressOf(podIP string) (address string, found bool) {
	server, found := p.byIP.Load(podIP)
	if !found {
		return "", false
	}
	return server.(*testcluster.Berth).Addr, true
}

// start has the servers follow the pods until ctx ends. The function that it returns waits for that.
func (p *berthPods) start(ctx context.Context, cluster *testcluster.Cluster) (waitForEnd func()) {
	p.cluster, p.started = cluster, map[types.UID]*testcluster.Berth{}
	cluster.Kubelet.HoldUnready(func(pod *corev1.Pod) bool { return isBerth(pod) && !p.isServing(pod) })
	cluster.Kubelet.HoldTerminating(p.isServing)
	var running sync.WaitGroup
	running.Go(func() { wait.UntilWithContext(ctx, p.sync, 200*time.Millisecond) })
	return running.Wait
}

func (p *berthPods) isServing(pod *corev1.Pod) bool {
	_, found := p.addressOf(pod.Status.PodIP)
	return found
}

func (p *berthPods) sync(ctx context.Context) {
	pods, err := p.cluster.Client.CoreV1().Pods(berthNamespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return // The next round tries again.
	}
	running := sets.New[types.UID]()
	for _, pod := range pods.Items {
		if !isBerth(&pod) || pod.Status.PodIP == "" || pod.DeletionTimestamp != nil {
			continue
		}
		running.Insert(pod.UID)
		if _, isStarted := p.started[pod.UID]; isStarted {
			continue
		}
		p.started[pod.UID], err = p.serve(ctx, &pod)
		if err != nil && ctx.Err() == nil {
			fmt.Printf("The pod %s cannot start: %v\n", pod.Name, err)
		}
	}
	for uid, server := range p.started {
		if running.Has(uid) {
			continue
		}
		delete(p.started, uid)
		if server != nil {
			go server.Stop() //nolint:errcheck // The pod goes, however its server ends.
		}
	}
}

// serve starts a pod's server, with the pod's flags and certificate, and keeps the pod ready for as long as that server runs.
func (p *berthPods) serve(ctx context.Context, pod *corev1.Pod) (*testcluster.Berth, error) {
	server, err := p.cluster.NewBerth(ctx, testcluster.BerthOptions{Args: testcluster.BerthArgsOf(pod.Spec.Containers[0])})
	if err != nil {
		return nil, err
	}
	if err := p.writeSecrets(ctx, pod, server.CertDir); err != nil {
		return nil, err
	}
	if err := server.Restart(ctx); err != nil {
		return nil, err
	}
	p.byIP.Store(pod.Status.PodIP, server)
	p.cluster.Kubelet.Resync()
	go func() {
		<-server.Done()
		p.byIP.Delete(pod.Status.PodIP)
		p.cluster.Kubelet.Resync()
	}()
	fmt.Printf("The pod %s is ready. Its log is %s, and its metrics are at http://%s/metrics\n", pod.Name, server.LogFile(), server.MetricsAddr)
	return server, nil
}

// writeSecrets writes the files of a pod's Secret volumes into a folder.
func (p *berthPods) writeSecrets(ctx context.Context, pod *corev1.Pod, dir string) error {
	for _, volume := range pod.Spec.Volumes {
		if volume.Secret == nil {
			continue
		}
		secret, err := p.cluster.Client.CoreV1().Secrets(pod.Namespace).Get(ctx, volume.Secret.SecretName, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for name, data := range secret.Data {
			if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
				return err
			}
		}
	}
	return nil
}
