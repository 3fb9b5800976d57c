package kube

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net/http"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
)

const (
	pageSize    = "500"
	pageTimeout = 2 * time.Minute

	// watchTime is how long the API server is asked to keep a watch open. A quiet
	// kind may get no bookmarks, so ending on time is its only sign of life.
	watchTime = time.Minute
	// trialTime replaces watchTime after a failure, to get that sign soon.
	trialTime = time.Second
	// watchGrace is how late a watch may end before it counts as dead.
	watchGrace = 15 * time.Second

	// The pauses between failures double from the one to the other, and jitter
	// makes each up to twice as long.
	firstPause, lastPause = 500 * time.Millisecond, 15 * time.Second
	// absentPause is how often an optional kind is looked for unprompted.
	absentPause = 5 * time.Minute
)

// store receives what a stream reads, as the API server's JSON, which it must not keep.
type store interface {
	// relist begins a full listing. Calling what it returns ends the listing,
	// and drops what has not been put since.
	relist() (sweep func())
	put(raw []byte)
	remove(raw []byte)
}

// stream lists and watches one collection. client-go's Reflector, and so
// controller-runtime's cache, would decode every object and hold the whole of
// a list in memory; a stream holds one object, undecoded.
type stream struct {
	address url.URL
	client  *http.Client
	store   store
	// An optional collection counts as empty while it is not installed or not readable.
	optional bool
	// wake cuts a pause short.
	wake chan struct{}

	monitor
	// revision is where the next watch starts, or "" if a list must come first.
	revision string
}

// run keeps the store current until ctx ends. It calls recovered when a watch
// works again after a failure.
func (s *stream) run(ctx context.Context, recovered func()) {
	backoff := wait.Backoff{Duration: firstPause, Factor: 2, Jitter: 1, Steps: math.MaxInt, Cap: lastPause}
	delay, length, logged := backoff.DelayFunc(), watchTime, ""
	for {
		err := s.follow(ctx, length)
		code := refusalOf(err).code
		missing := code == http.StatusNotFound || code == http.StatusForbidden
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			if length == trialTime {
				slog.Info("reading from the API server again", "path", s.address.Path)
				recovered()
			}
			delay, length, logged = backoff.DelayFunc(), watchTime, ""
		case s.optional && missing:
			if code == http.StatusForbidden && err.Error() != logged {
				logged = err.Error()
				slog.Warn("leaving out a kind that berth may not read", "path", s.address.Path, "error", err)
			}
			s.store.relist()()
			s.revision, delay = "", backoff.DelayFunc()
			s.set(health{listed: true, absent: true})
			s.pause(ctx, firstPause, absentPause)
		default:
			if err.Error() != logged {
				logged = err.Error()
				slog.Warn("cannot read from the API server; trying again", "path", s.address.Path, "error", err)
			}
			s.fail(err)
			length = trialTime
			least := max(firstPause, refusalOf(err).retryAfter)
			s.pause(ctx, least, least-firstPause+delay())
		}
	}
}

// pause lasts for most, or for least if the stream is woken.
func (s *stream) pause(ctx context.Context, least, most time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(least):
	}
	select {
	case <-ctx.Done():
	case <-s.wake:
	case <-time.After(most - least):
	}
}

func (s *stream) prompt() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// follow lists if it must, and then watches for the given time.
func (s *stream) follow(ctx context.Context, length time.Duration) error {
	if s.revision == "" {
		if err := s.list(ctx); err != nil {
			return err
		}
	}
	return s.watch(ctx, length)
}

func (s *stream) list(ctx context.Context) error {
	sweep := s.store.relist()
	last, err := s.page(ctx, "")
	for err == nil && last.Continue != "" {
		last, err = s.page(ctx, last.Continue)
	}
	if err != nil {
		return err
	}
	sweep()
	s.revision = last.ResourceVersion
	s.hear()
	return nil
}

func (s *stream) page(ctx context.Context, token string) (metav1.ListMeta, error) {
	ctx, cancel := context.WithTimeout(ctx, pageTimeout)
	defer cancel()
	body, err := s.open(ctx, url.Values{"limit": {pageSize}, "continue": {token}})
	if err != nil {
		return metav1.ListMeta{}, err
	}
	defer body.Close()
	// Over HTTP/2, each small read would be answered with a frame of its own.
	return readList(bufio.NewReaderSize(body, 64<<10), s.store.put)
}

// lenient takes all that an API server may have stored. Looking for a repeated name is also slow.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// readList calls put with each object of a list, as that arrives.
func readList(r io.Reader, put func(raw []byte)) (metav1.ListMeta, error) {
	type item struct{}
	var list struct {
		Metadata metav1.ListMeta `json:"metadata"`
		Items    []item          `json:"items"`
	}
	err := json.UnmarshalRead(r, &list, lenient, json.WithUnmarshalers(json.UnmarshalFromFunc(func(d *jsontext.Decoder, _ *item) error {
		raw, err := d.ReadValue()
		if err == nil {
			put(raw)
		}
		return err
	})))
	if err != nil || list.Metadata.ResourceVersion == "" {
		return list.Metadata, fmt.Errorf("the answer is not a whole list: %w", cmp.Or(err, errors.New("it has no resourceVersion")))
	}
	return list.Metadata, nil
}

// watch returns nil if the API server served the watch and then ended it. Only
// a revision that is turned down leads to a new list: that is the dearest thing
// to ask of an API server that is in trouble.
func (s *stream) watch(ctx context.Context, length time.Duration) error {
	began := time.Now()
	ctx, cancel := context.WithTimeout(ctx, length+watchGrace)
	defer cancel()
	body, err := s.open(ctx, url.Values{
		"watch": {"true"}, "allowWatchBookmarks": {"true"},
		"resourceVersion": {s.revision}, "timeoutSeconds": {fmt.Sprint(length.Seconds())},
	})
	if err != nil {
		if refusalOf(err).code == http.StatusGone {
			s.revision = ""
		}
		return err
	}
	defer body.Close()
	for decoder := jsontext.NewDecoder(body, lenient); err == nil; {
		err = s.receive(decoder)
	}
	switch {
	case !errors.Is(err, io.EOF):
		return err
	case time.Since(began) < trialTime/2:
		return errors.New("the watch ended at once")
	}
	s.hear()
	return nil
}

func (s *stream) receive(decoder *jsontext.Decoder) error {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object jsontext.Value  `json:"object"`
	}
	if err := json.UnmarshalDecode(decoder, &event); err != nil {
		return err
	}
	switch event.Type {
	case watch.Error:
		s.revision = ""
		return fmt.Errorf("the watch ended: %s", gjson.GetBytes(event.Object, "message"))
	case watch.Added, watch.Modified:
		s.store.put(event.Object)
	case watch.Deleted:
		s.store.remove(event.Object)
	case watch.Bookmark:
	}
	s.revision = gjson.GetBytes(event.Object, "metadata.resourceVersion").Str
	s.hear()
	return nil
}
