package verdict

import (
	"net/http"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

type hung struct{ requests atomic.Int64 }

func (h *hung) RoundTrip(request *http.Request) (*http.Response, error) {
	h.requests.Add(1)
	<-request.Context().Done()
	return nil, request.Context().Err()
}

func TestRequestsStartAFewAtATimeEvenIfNoneIsAnswered(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &hung{}
		transport := pace(server)
		for range 1000 {
			go func() { _, _ = transport.RoundTrip(new(http.Request).WithContext(t.Context())) }() //nolint:bodyclose // There is no answer.
		}
		for round := int64(1); round <= 2; round++ {
			synctest.Wait()
			if got := server.requests.Load(); got != round*maxUnanswered {
				t.Errorf("%d requests have started, want %d", got, round*maxUnanswered)
			}
			time.Sleep(slowAnswer)
		}
	})
}
