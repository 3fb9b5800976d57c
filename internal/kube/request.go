package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/tidwall/gjson"
)

// refusalError is an answer of the API server, or of a proxy before it, other than 200.
type refusalError struct {
	code       int
	message    string
	retryAfter time.Duration
}

func (e refusalError) Error() string { return fmt.Sprintf("%d: %.300s", e.code, e.message) }

// refusalOf returns the zero value for any other error.
func refusalOf(err error) refusalError {
	refusal, _ := errors.AsType[refusalError](err)
	return refusal
}

func isForbidden(err error) bool { return refusalOf(err).code == http.StatusForbidden }

// open sends one GET. client-go's Request.Stream would repeat it ten times at
// the pace of Retry-After, with no backoff, and then lose that header.
func (s *stream) open(ctx context.Context, query url.Values) (io.ReadCloser, error) {
	address := s.address
	address.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := s.client.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK {
		return response.Body, nil
	}
	defer response.Body.Close()
	// The status says enough if the body or the header cannot be read.
	body, _ := io.ReadAll(io.LimitReader(response.Body, 4<<10))
	seconds, _ := strconv.ParseUint(response.Header.Get("Retry-After"), 10, 16)
	return nil, refusalError{
		code:       response.StatusCode,
		message:    cmp.Or(gjson.GetBytes(body, "message").Str, http.StatusText(response.StatusCode)),
		retryAfter: time.Duration(seconds) * time.Second,
	}
}
