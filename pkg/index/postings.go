package index

import "slices"

// postings maps a key to a set of entries. Keys with no entries are dropped,
// so that churn leaves nothing behind.
type postings[K comparable] map[K]*entrySet

// entrySet is a slice, with a map of positions once it is too long to search.
// Most sets hold a handful of entries, for which a map would be the larger part.
type entrySet struct {
	entries  []*Entry
	position map[*Entry]int
}

const longestSearch = 32

func (p postings[K]) get(key K) []*Entry {
	if s := p[key]; s != nil {
		return s.entries
	}
	return nil
}

// set adds e under key, where it must not be yet, or removes it.
func (p postings[K]) set(key K, e *Entry, present bool) {
	if present {
		p.add(key, e)
	} else {
		p.remove(key, e)
	}
}

func (p postings[K]) add(key K, e *Entry) {
	s := p[key]
	if s == nil {
		s = &entrySet{}
		p[key] = s
	}
	s.entries = append(s.entries, e)
	if s.position != nil {
		s.position[e] = len(s.entries) - 1
	} else if len(s.entries) > longestSearch {
		s.position = make(map[*Entry]int, len(s.entries))
		for i, e := range s.entries {
			s.position[e] = i
		}
	}
}

func (p postings[K]) remove(key K, e *Entry) {
	s := p[key]
	last := len(s.entries) - 1
	if last == 0 {
		delete(p, key)
		return
	}
	var i int
	if s.position == nil {
		i = slices.Index(s.entries, e)
	} else {
		i = s.position[e]
		s.position[s.entries[last]] = i
		delete(s.position, e)
	}
	s.entries[i], s.entries[last] = s.entries[last], nil
	s.entries = s.entries[:last]
}
