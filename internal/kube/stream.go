package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
)

const (
	pageSize     = "500"
	pageTimeout  = 2 * time.Minute
	watchTimeout = 5 * time.Minute
	// absentRetry is how often an optional kind is looked for unprompted.
	absentRetry = 5 * time.Minute
)

// store receives what a stream reads, as the API server's JSON, which it must not keep.
type store interface {
	// relist begins a full listing. Calling what it returns ends the listing,
	// and drops what has not been put since.
	relist() (sweep func())
	put(raw []byte)
	remove(raw []byte)
}

// stream lists and watches one collection. An informer would decode every
// object and hold the whole of its first list in memory; a stream holds one
// object, undecoded.
type stream struct {
	client rest.Interface
	path   string
	store  store
	// wake is set for an optional collection, which counts as empty while it is
	// not installed or not readable. It prompts another look.
	wake chan struct{}

	synced atomic.Bool
}

// run keeps the store current until ctx ends. Verdicts rest on the store, so
// it never waits more than a few seconds before it tries again.
func (s *stream) run(ctx context.Context) {
	backoff := wait.Backoff{Duration: 100 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: math.MaxInt, Cap: 2 * time.Second}
	delay := backoff.DelayFunc()
	var revision, lastError string
	for ctx.Err() == nil {
		began := time.Now()
		var err error
		if revision == "" {
			if revision, err = s.list(ctx); err == nil {
				continue
			}
		} else {
			revision, err = s.watch(ctx, revision)
		}
		if err == nil && time.Since(began) > time.Second {
			delay, lastError = backoff.DelayFunc(), ""
		}
		pause, wake := delay(), chan struct{}(nil)
		if s.wake != nil && (apierrors.IsNotFound(err) || apierrors.IsForbidden(err)) {
			s.store.relist()()
			s.synced.Store(true)
			pause, wake = absentRetry, s.wake
			if apierrors.IsNotFound(err) {
				err = nil
			}
		}
		if err != nil && err.Error() != lastError && ctx.Err() == nil {
			lastError = err.Error()
			slog.Warn("cannot read from the API server; trying again", "path", s.path, "error", err)
		}
		select {
		case <-ctx.Done():
		case <-wake:
		case <-time.After(pause):
		}
	}
}

// list returns the resourceVersion to watch from.
func (s *stream) list(ctx context.Context) (string, error) {
	sweep := s.store.relist()
	var last metav1.ListMeta
	for first := true; first || last.Continue != ""; first = false {
		var err error
		if last, err = s.page(ctx, last.Continue); err != nil {
			return "", err
		}
	}
	sweep()
	s.synced.Store(true)
	return last.ResourceVersion, nil
}

func (s *stream) page(ctx context.Context, token string) (metav1.ListMeta, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	request := s.client.Get().AbsPath(s.path).Param("limit", pageSize)
	if token != "" {
		request.Param("continue", token)
	}
	body, err := request.Stream(ctx)
	if err != nil {
		return metav1.ListMeta{}, err
	}
	defer body.Close()
	var list metav1.List
	text, err := splitList(body, s.store.put)
	if err == nil && (json.Unmarshal(text, &list) != nil || list.ResourceVersion == "") {
		err = fmt.Errorf("the answer is not a whole list: %.80q", text)
	}
	return list.ListMeta, err
}

// watch returns the resourceVersion to go on from, or "" if the API server has
// turned it down and the collection must be listed again.
func (s *stream) watch(ctx context.Context, revision string) (string, error) {
	// The client's own deadline ends a watch whose connection died silently.
	ctx, cancel := context.WithTimeout(ctx, watchTimeout+30*time.Second)
	defer cancel()
	body, err := s.client.Get().AbsPath(s.path).Param("watch", "true").Param("resourceVersion", revision).
		Param("allowWatchBookmarks", "true").Param("timeoutSeconds", fmt.Sprint(watchTimeout.Seconds())).Stream(ctx)
	if err != nil {
		if apierrors.ReasonForError(err) != metav1.StatusReasonUnknown && !apierrors.IsTooManyRequests(err) {
			revision = ""
		}
		return revision, err
	}
	defer body.Close()
	for decoder := json.NewDecoder(body); ; {
		var event struct {
			Type   watch.EventType `json:"type"`
			Object json.RawMessage `json:"object"`
		}
		if err := decoder.Decode(&event); errors.Is(err, io.EOF) {
			return revision, nil
		} else if err != nil {
			return revision, err
		}
		switch event.Type {
		case watch.Error:
			return "", fmt.Errorf("the watch ended: %s", gjson.GetBytes(event.Object, "message"))
		case watch.Added, watch.Modified:
			s.store.put(event.Object)
		case watch.Deleted:
			s.store.remove(event.Object)
		case watch.Bookmark:
		}
		revision = gjson.GetBytes(event.Object, "metadata.resourceVersion").Str
	}
}
