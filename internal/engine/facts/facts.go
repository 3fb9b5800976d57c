// Package facts holds what the rules know of an object and a namespace beyond what pkg/index
// exports. That package is released, and all that it exports must be kept for ever. So it embeds
// the two slots below under unexported names, and only this package can open them.
package facts

// TwinMark opens a suffix of an object's name that keeps it apart from a manifest of the same
// name. Nothing that users read shows the suffix.
const TwinMark = "\x00"

// PutBackAnnotation names the client that took berth's label out of a narrowed selector.
const PutBackAnnotation = "berth.dev/put-back-by"

// MaxShareWith is the most bytes that a write may put in the annotation berth.dev/share-with.
const MaxShareWith = 2048

// Object is the facts about one object.
type Object struct {
	Traits

	// Restored is true for what a restore from a backup has created.
	Restored bool
	// Leaving is true for a Pod that has been deleted and still runs. It may still be serving.
	Leaving bool
	// Moving is true for a workload that may yet make pods from an earlier template: its rollout
	// is under way, paused or partitioned.
	Moving bool
	// Stopped is true for a workload that is scaled to zero.
	Stopped bool
	// Emptied is true for a workload's ReplicaSet that wants no pods, and has none but leaving ones.
	Emptied bool
	// PutBack is true for an update that does nothing to a selector but take berth's label out.
	PutBack bool
}

// Traits are the facts that scaling and a rollout's progress leave as they are.
type Traits struct {
	// Also is the label value of the second name of an object that has Argo CD's and Helm's.
	Also string
	// Waive is the text of WaiveAnnotation.
	Waive string
	// Ports are the TargetPorts of an uncontrolled Service, or the PodPorts of an uncontrolled workload or Pod.
	Ports Ports
	// Guessed is true if the object does not declare its release.
	Guessed bool
	// Compared is true if the object's tool compares it whole with what it sent, and would
	// replace it to be rid of a patch.
	Compared bool
	// Contested is true if the object has PutBackAnnotation.
	Contested bool
}

// ObjectSlot is embedded in index.Object.
type ObjectSlot struct{ facts Object }

func (s *ObjectSlot) open() *Object { return &s.facts }

// Of returns the facts about an object, entry or document.
func Of[T interface{ open() *Object }](object T) *Object { return object.open() }

// ViewSlot is embedded in index.View.
type ViewSlot struct{ facts *Namespace }

// SlotFor returns the slot of a view of a namespace.
func SlotFor(ns *Namespace) ViewSlot { return ViewSlot{ns} }

func (s ViewSlot) open() *Namespace { return s.facts }

// Namespace is the facts about one namespace. The index changes them, under its lock.
type Namespace struct {
	Names
	Departures
}

// In returns the facts about the namespace that a view shows.
func In[T interface{ open() *Namespace }](view T) *Namespace { return view.open() }

// FieldError is what index.Parse finds wrong with a field.
type FieldError struct {
	// Path is the field's dotted path, and Problem the rest of a sentence that begins with it.
	Path, Problem string
}

func (e *FieldError) Error() string { return e.Path + e.Problem }
