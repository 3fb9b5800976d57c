package verdict

import (
	"net/http"
	"sync"
	"time"
)

const (
	maxUnanswered = 8
	// A request that has had no answer for this long makes way, so that a hung API server holds up no other.
	slowAnswer = time.Second
)

// paced lets only a few requests await their answer at once. While every connection is full of watches,
// each new request dials one of its own, so a cold start in hundreds of namespaces would hold a thousand
// TLS handshakes in memory.
type paced struct {
	next  http.RoundTripper
	slots chan struct{}
}

func pace(next http.RoundTripper) http.RoundTripper {
	return paced{next, make(chan struct{}, maxUnanswered)}
}

func (p paced) RoundTrip(request *http.Request) (*http.Response, error) {
	select {
	case p.slots <- struct{}{}:
	case <-request.Context().Done():
		return nil, request.Context().Err()
	}
	release := sync.OnceFunc(func() { <-p.slots })
	defer release()
	defer time.AfterFunc(slowAnswer, release).Stop()
	return p.next.RoundTrip(request)
}
