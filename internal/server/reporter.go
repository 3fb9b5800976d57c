package server

import (
	"context"
	"errors"
	"time"

	"k8s.io/client-go/metadata"

	"github.com/berth-project/berth/internal/engine"
	"github.com/berth-project/berth/internal/kube"
	"github.com/berth-project/berth/internal/server/reports"
	"github.com/berth-project/berth/pkg/index"
)

func (s *server) newReporter(ix *index.Index) (*reports.Reporter, error) {
	client, err := metadata.NewForConfig(s.config)
	if err != nil {
		return nil, err
	}
	r := &reports.Reporter{Index: ix, Client: client, Namespaces: s.options.Namespaces, Policy: s.policyOf}
	s.feed.Observe(func(c kube.Change) { r.Changed(c.Namespace) })
	return r, nil
}

// policyOf fails for a namespace that the index does not hold in full, which might pass for clean.
func (s *server) policyOf(ctx context.Context, namespace string) (p engine.Policy, err error) {
	if err := s.feed.Synced(namespace); err != nil {
		return p, err
	}
	mode, _, modeErr := s.feed.Modes.Of(ctx, namespace)
	p = s.options.In(mode)
	p.Now = time.Now()
	p.Rules, err = s.feed.Modes.Rules(ctx, namespace)
	return p, errors.Join(modeErr, err)
}
