package kube

import (
	"log/slog"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/berth-project/berth/pkg/index"
)

// objects stores one kind, of one namespace or of all, in the index.
type objects struct {
	*Feed
	kind      *index.Kind
	namespace string
}

func (o *objects) relist() func() {
	since := o.index.Now()
	return func() {
		for _, ref := range o.index.Sweep(o.kind, o.namespace, since) {
			o.publish(Change{Ref: ref})
		}
	}
}

func (o *objects) put(raw []byte) {
	doc, err := index.Parse(o.kind, raw, o.index.LabelKey())
	if err != nil {
		ref, _ := o.identify(raw)
		slog.Warn("leaving out an object that cannot be read", "namespace", ref.Namespace, "object", ref.String(), "error", err)
		o.remove(raw)
		return
	}
	if doc.Owner != nil && doc.Owner.Kind == index.Rollout.Name {
		o.Expect(index.Rollout)
	}
	o.index.Put(doc.Object)
	o.publish(Change{Ref: doc.Ref, Doc: doc})
}

func (o *objects) remove(raw []byte) {
	ref, uid := o.identify(raw)
	o.index.Delete(ref, uid)
	o.publish(Change{Ref: ref})
}

func (o *objects) identify(raw []byte) (ref index.Ref, uid string) {
	metadata := gjson.GetBytes(raw, "metadata")
	field := func(name string) string { return strings.Clone(metadata.Get(name).Str) }
	return index.Ref{Kind: o.kind, Namespace: field("namespace"), Name: field("name")}, field("uid")
}

func (o *objects) publish(c Change) {
	for _, observe := range o.observers {
		observe(c)
	}
}
