package kube

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/tidwall/gjson"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"

	"github.com/berth-project/berth/internal/engine/facts"
	"github.com/berth-project/berth/pkg/validate"
)

const namespacesPath = "/api/v1/namespaces"

// Modes knows the mode and the levels of each namespace.
type Modes struct {
	client   rest.Interface
	options  Options
	listener atomic.Pointer[func(namespace string)]

	mu         sync.RWMutex
	namespaces map[string]settings
	listing    int
}

type settings struct {
	// mode and rules are the text of the label and of the annotation.
	mode, rules string
	listing     int
}

func newModes(client rest.Interface, o Options) *Modes {
	return &Modes{client: client, options: o, namespaces: map[string]settings{}}
}

// Of returns the mode of a namespace, and a warning if its label is not valid.
// It asks the API server only about a namespace that is too new for the watch:
// a tool that has just made one in warn mode must not find it enforced. If that
// fails there is no mode, since a pin made on a guess could not be taken back.
func (m *Modes) Of(ctx context.Context, namespace string) (mode validate.Mode, warning string, err error) {
	confined := len(m.options.Namespaces) > 0
	switch {
	case slices.Contains(m.options.Exempt, namespace), confined && !slices.Contains(m.options.Namespaces, namespace):
		return validate.ModeOff, "", nil
	case confined:
		return m.options.Mode, "", nil
	}
	s, err := m.settings(ctx, namespace)
	if err != nil {
		return "", "", fmt.Errorf("berth cannot read the mode of namespace %q: %w", namespace, err)
	}
	if s.mode == "" {
		return m.options.Mode, "", nil
	}
	mode, fault := validate.ParseMode(s.mode)
	if fault != nil {
		mode, warning = m.options.Mode, fmt.Sprintf("Namespace %q is in berth's default mode, %s, because of its label %s: %v.",
			namespace, m.options.Mode, validate.ModeLabel, fault)
	}
	return mode, warning, nil
}

// Rules returns a namespace's annotation with its levels. A confined berth cannot read it.
func (m *Modes) Rules(ctx context.Context, namespace string) (string, error) {
	if len(m.options.Namespaces) > 0 {
		return "", nil
	}
	s, err := m.settings(ctx, namespace)
	if err != nil {
		return "", fmt.Errorf("berth cannot read the levels of namespace %q: %w", namespace, err)
	}
	return s.rules, nil
}

func (m *Modes) settings(ctx context.Context, namespace string) (settings, error) {
	m.mu.RLock()
	s, known := m.namespaces[namespace]
	m.mu.RUnlock()
	if known {
		return s, nil
	}
	// A list of one needs no right that the watch does not.
	one := fields.OneTermEqualSelector("metadata.name", namespace).String()
	raw, err := m.client.Get().AbsPath(namespacesPath).Param("fieldSelector", one).DoRaw(ctx)
	return settingsOf([]byte(gjson.GetBytes(raw, "items.0").Raw)), err
}

// Listen has fn told of each namespace whose mode or levels change.
func (m *Modes) Listen(fn func(namespace string)) { m.listener.Store(&fn) }

func settingsOf(raw []byte) settings {
	return settings{
		mode:  gjson.GetBytes(raw, "metadata.labels."+gjson.Escape(validate.ModeLabel)).Str,
		rules: gjson.GetBytes(raw, "metadata.annotations."+gjson.Escape(facts.RulesAnnotation)).Str,
	}
}

func (m *Modes) relist() func() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.listing++
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		maps.DeleteFunc(m.namespaces, func(_ string, s settings) bool { return s.listing != m.listing })
	}
}

func (m *Modes) put(raw []byte) {
	name, now := gjson.GetBytes(raw, "metadata.name").Str, settingsOf(raw)
	m.mu.Lock()
	was := m.namespaces[name]
	was.listing, now.listing = m.listing, m.listing
	m.namespaces[name] = now
	m.mu.Unlock()
	if listener := m.listener.Load(); listener != nil && was != now {
		(*listener)(name)
	}
}

func (m *Modes) remove(raw []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.namespaces, gjson.GetBytes(raw, "metadata.name").Str)
}
