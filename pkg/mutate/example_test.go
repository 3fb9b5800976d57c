package mutate_test

import (
	"fmt"

	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/mutate"
)

func ExampleMutate() {
	service, _ := index.Parse(index.Service, []byte(`{
		"metadata": {"name": "web", "namespace": "shop", "annotations": {"meta.helm.sh/release-name": "red"}},
		"spec": {"selector": {"app": "web"}}}`), index.DefaultLabelKey)

	index.New(index.DefaultLabelKey).Read("shop", func(v index.View) {
		for _, op := range mutate.Mutate(v, mutate.Write{New: service}, mutate.Options{Add: true}).Patch {
			fmt.Println(op.Operation, op.Path, op.Value)
		}
	})
	// Output:
	// add /spec/selector/instance red
	// add /metadata/annotations/berth.dev~1added narrow
}
