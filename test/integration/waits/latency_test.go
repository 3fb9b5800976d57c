//go:build integration

package waits

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/berth-project/berth/pkg/wait"
)

// BenchmarkWait times a wait from the request that creates the awaited ConfigMap, to the verdict
// arriving on a watch and to the exit of berth-wait.
func BenchmarkWait(b *testing.B) {
	ns := cluster.Namespace(b)
	core := cluster.Client.CoreV1()
	watcher, err := core.Pods(ns.Name).Watch(b.Context(), metav1.ListOptions{ResourceVersion: "0"})
	check(b, err)
	defer watcher.Stop()
	await := func(text string) *corev1.Pod {
		for event := range watcher.ResultChan() {
			if pod, ok := event.Object.(*corev1.Pod); ok && strings.Contains(pod.Annotations[wait.StatusAnnotation], text) {
				return pod
			}
		}
		b.Fatal("the watch ended")
		return nil
	}

	took := map[string][]float64{}
	for i := 0; b.Loop(); i++ {
		name := fmt.Sprint("p", i)
		ns.Apply(barePod(name, waitFor("configmap/"+name)))
		pod := await("waiting configmap/" + name)
		time.Sleep(time.Duration(200+i*37%500) * time.Millisecond) // meet berth-wait at every point of its beat

		start := time.Now()
		_, err := core.ConfigMaps(ns.Name).Create(b.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		check(b, err)
		await("ready configmap/" + name)
		took["verdict"] = append(took["verdict"], time.Since(start).Seconds()*1000)
		for !inits.passed(pod) {
			time.Sleep(time.Millisecond)
		}
		took["exit"] = append(took["exit"], time.Since(start).Seconds()*1000)
	}
	for name, times := range took {
		slices.Sort(times)
		b.ReportMetric(times[len(times)/2], name+"-median-ms")
		b.ReportMetric(times[len(times)-1], name+"-max-ms")
	}
	b.ReportMetric(0, "ns/op")
}
