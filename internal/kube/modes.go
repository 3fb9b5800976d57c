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

	"github.com/berth-project/berth/pkg/validate"
)

const namespacesPath = "/api/v1/namespaces"

// Modes knows the mode of each namespace.
type Modes struct {
	client   rest.Interface
	options  Options
	listener atomic.Pointer[func(namespace string)]

	mu         sync.RWMutex
	namespaces map[string]modeLabel
	listing    int
}

type modeLabel struct {
	value   string
	listing int
}

func newModes(client rest.Interface, o Options) *Modes {
	return &Modes{client: client, options: o, namespaces: map[string]modeLabel{}}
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
	label, err := m.label(ctx, namespace)
	if err != nil {
		return "", "", fmt.Errorf("berth cannot read the mode of namespace %q: %w", namespace, err)
	}
	if label == "" {
		return m.options.Mode, "", nil
	}
	mode, fault := validate.ParseMode(label)
	if fault != nil {
		mode, warning = m.options.Mode, fmt.Sprintf("Namespace %q is in berth's default mode, %s, because of its label %s: %v.",
			namespace, m.options.Mode, validate.ModeLabel, fault)
	}
	return mode, warning, nil
}

func (m *Modes) label(ctx context.Context, namespace string) (string, error) {
	m.mu.RLock()
	label, known := m.namespaces[namespace]
	m.mu.RUnlock()
	if known {
		return label.value, nil
	}
	// A list of one needs no right that the watch does not.
	one := fields.OneTermEqualSelector("metadata.name", namespace).String()
	raw, err := m.client.Get().AbsPath(namespacesPath).Param("fieldSelector", one).DoRaw(ctx)
	return labelOf([]byte(gjson.GetBytes(raw, "items.0").Raw)), err
}

// Listen has fn told of each namespace whose label changes.
func (m *Modes) Listen(fn func(namespace string)) { m.listener.Store(&fn) }

func labelOf(raw []byte) string {
	return gjson.GetBytes(raw, "metadata.labels."+gjson.Escape(validate.ModeLabel)).Str
}

func (m *Modes) relist() func() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.listing++
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		maps.DeleteFunc(m.namespaces, func(_ string, l modeLabel) bool { return l.listing != m.listing })
	}
}

func (m *Modes) put(raw []byte) {
	name, value := gjson.GetBytes(raw, "metadata.name").Str, labelOf(raw)
	m.mu.Lock()
	was := m.namespaces[name].value
	m.namespaces[name] = modeLabel{value, m.listing}
	m.mu.Unlock()
	if listener := m.listener.Load(); listener != nil && was != value {
		(*listener)(name)
	}
}

func (m *Modes) remove(raw []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.namespaces, gjson.GetBytes(raw, "metadata.name").Str)
}
