package validate_test

import (
	"fmt"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
)

func ExampleWrite() {
	pod, _ := index.Parse(index.Pod, []byte(`{
		"metadata": {"name": "web-0", "namespace": "shop", "labels": {"app": "web", "instance": "blue"}}}`), index.DefaultLabelKey)
	service, _ := index.Parse(index.Service, []byte(`{
		"metadata": {"name": "web", "namespace": "shop", "annotations": {"meta.helm.sh/release-name": "red"}},
		"spec": {"selector": {"app": "web"}}}`), index.DefaultLabelKey)
	ix := index.New(index.DefaultLabelKey)
	ix.Put(pod.Object)

	ix.Read("shop", func(v index.View) {
		f := validate.Write(v, service.Object, nil, validate.Policy{Mode: validate.ModeValidate}).Findings[0]
		fmt.Println(f.Level, f.Rule, f.Pods.Release)
		for _, fix := range f.Detail.Fixes {
			fmt.Println(fix.Text)
		}
	})
	// Output:
	// enforce service blue
	// add instance=red to its selector and to its own pods
	// annotate it with berth.dev/share-with=blue
}
