package testcluster

import (
	"fmt"
	"sync/atomic"
)

var namesGiven atomic.Int64

// UniqueName returns prefix with a suffix that no other call in this process gives.
// The suffix is padded, so that a search of a log for one name does not find another.
func UniqueName(prefix string) string {
	return fmt.Sprintf("%s-%05d", prefix, namesGiven.Add(1))
}
