package facts

import (
	"maps"
	"time"
)

// replacementTime is how long a deleted object is remembered. A replacement, as by "kubectl
// replace --force", is a deletion and a create, and must not be refused for what was there before.
const replacementTime = time.Minute

// Departures are the objects that were deleted a moment ago.
type Departures struct{ departed map[Name]*Departed }

// Name is an object of a release.
type Name struct{ Kind, Name, Release string }

// Departed is what a replacement inherits.
type Departed struct {
	// Mark is the value that the selector Written was narrowed with, if it was.
	Mark, Written string
	Collisions    map[Collision]bool

	until time.Time
}

// Collision is a kind of selector, by its index.Role, and the other release.
type Collision struct {
	Role    uint8
	Release string
}

// Depart remembers an object, if there is anything to inherit.
func (d *Departures) Depart(name Name, what Departed) {
	delete(d.departed, name)
	if what.Mark == "" && len(what.Collisions) == 0 {
		return
	}
	if d.departed == nil {
		d.departed = map[Name]*Departed{}
	}
	d.departed[name] = &what
}

// Predecessor returns what is remembered under a name, which may be nothing.
func (d *Departures) Predecessor(name Name) Departed {
	if what := d.departed[name]; what != nil {
		return *what
	}
	return Departed{}
}

// Remembers reports whether Forget has anything to do.
func (d *Departures) Remembers() bool { return len(d.departed) > 0 }

// Forget drops the objects whose time is up. It runs from the first call after their deletion.
func (d *Departures) Forget(now time.Time) {
	for _, what := range d.departed {
		if what.until.IsZero() {
			what.until = now.Add(replacementTime)
		}
	}
	maps.DeleteFunc(d.departed, func(_ Name, what *Departed) bool { return now.After(what.until) })
}
