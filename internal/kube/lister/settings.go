package lister

import (
	"context"

	"github.com/tidwall/gjson"

	"github.com/berth-project/berth/internal/engine/facts"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/validate"
)

// Settings is the text of a Namespace's mode label, and of its annotation with levels.
type Settings struct{ Mode, Rules string }

// Settings returns those of one namespace, or of each for "".
func (c *Lister) Settings(ctx context.Context, namespace string) (map[string]Settings, error) {
	all := map[string]Settings{}
	read := func(page []gjson.Result) error {
		for _, o := range page {
			all[o.Get("metadata.name").Str] = Settings{
				Mode:  o.Get("metadata.labels." + gjson.Escape(validate.ModeLabel)).Str,
				Rules: o.Get("metadata.annotations." + gjson.Escape(facts.RulesAnnotation)).Str,
			}
		}
		return nil
	}
	if namespace == "" {
		return all, c.List(ctx, &index.Kind{Version: "v1", Resource: "namespaces"}, "", read)
	}
	body, err := get(ctx, c.client.Get().AbsPath("/api/v1/namespaces", namespace))
	if err != nil {
		return all, err
	}
	return all, read([]gjson.Result{gjson.ParseBytes(body)})
}
