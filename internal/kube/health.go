package kube

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// health is how well a stream's store reflects the API server.
type health struct {
	// listed is true once the store has been complete, and from then on.
	listed bool
	// absent is true while an optional collection is not there to be read.
	absent bool
	// heard is when the API server last showed that it serves the stream.
	heard time.Time
	// failure is the latest error since then.
	failure error
}

// monitor holds a stream's health for other goroutines to read.
type monitor struct {
	mu     sync.Mutex
	health health
}

func (m *monitor) get() health {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.health
}

func (m *monitor) set(h health) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.health = h
}

func (m *monitor) hear() { m.set(health{listed: true, heard: time.Now()}) }

func (m *monitor) fail(err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.health.failure = err
}

// streamsOf returns the streams that a verdict in a namespace rests on.
func (f *Feed) streamsOf(namespace string) []*stream {
	if all, ok := f.streams[metav1.NamespaceAll]; ok {
		return all
	}
	return f.streams[namespace]
}

// Synced returns nil once all of a namespace has been listed, and from then on.
func (f *Feed) Synced(namespace string) error {
	for _, s := range f.streamsOf(namespace) {
		switch h := s.get(); {
		case h.listed:
		case h.failure != nil:
			return fmt.Errorf("berth has not yet read %s: %w", s.address.Path, h.failure)
		default:
			return fmt.Errorf("berth is starting, and has not yet read %s", s.address.Path)
		}
	}
	return nil
}

// Ready returns nil when every namespace has synced that berth may read, and
// there is one. A deleted namespace takes berth's Role with it, and waiting for
// it would fail the writes in all the others.
func (f *Feed) Ready() error {
	var forbidden []error
	for namespace, streams := range f.streams {
		err := f.Synced(namespace)
		if err == nil {
			continue
		}
		if !slices.ContainsFunc(streams, func(s *stream) bool { return isForbidden(s.get().failure) }) {
			return err
		}
		forbidden = append(forbidden, err)
	}
	if len(forbidden) == len(f.streams) {
		return errors.Join(forbidden...)
	}
	return nil
}

// Stale reports whether the index may be missing changes to a namespace: one of
// its streams has failed, or fallen silent, and has not been heard from since.
func (f *Feed) Stale(namespace string) bool {
	return slices.ContainsFunc(f.streamsOf(namespace), func(s *stream) bool {
		h := s.get()
		return !h.listed || h.failure != nil
	})
}

// Age returns the longest time for which a stream has not been heard from.
// While all is well that is at most watchTime.
func (f *Feed) Age() time.Duration {
	var age time.Duration
	for s := range f.allStreams {
		if h := s.get(); !h.absent {
			age = max(age, time.Since(h.heard))
		}
	}
	return age
}
