package index_test

import (
	"fmt"

	"github.com/berth-project/berth/pkg/index"
)

func Example() {
	pod, _ := index.Parse(index.Pod, []byte(`{
		"metadata": {"name": "web-0", "namespace": "shop", "labels": {"app": "web", "instance": "blue"}}}`), index.DefaultLabelKey)
	ix := index.New(index.DefaultLabelKey)
	ix.Put(pod.Object)

	ix.Read("shop", func(v index.View) {
		for e := range v.Matching(index.Selector{Labels: index.Labels{{Key: "app", Value: "web"}}}) {
			fmt.Println(e.Ref, "of release", e.Release)
		}
	})
	// Output: Pod "web-0" of release blue
}
