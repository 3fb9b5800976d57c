package wait

import (
	"slices"
	"testing"
)

func TestVerdictKeepsItsStoredForm(t *testing.T) {
	v := Verdict{PodUID: "u1", Results: []Result{
		{Target: Target{Kind: Job, Name: "m", Optional: true}, State: Ready},
		{Target: Target{Kind: Service, Name: "db"}, State: Waiting, Reason: "it says\nready service/db"},
	}}
	if want := "pod u1\nready job/m?\nwaiting service/db: it says ready service/db"; v.String() != want {
		t.Errorf("got %q, want %q", v, want)
	}
}

func TestParseVerdict(t *testing.T) {
	const stored = "pod u1\nlater job/a\nready later/kind\nready tcp://db:1\nfailed job/b: it failed: twice"
	want := []Result{{Target: Target{Kind: Job, Name: "b"}, State: Failed, Reason: "it failed: twice"}}
	if got := ParseVerdict(stored, "u1"); !slices.Equal(got.Results, want) {
		t.Errorf("got %v, want %v", got.Results, want)
	}
	if got := ParseVerdict(stored, "u2"); got.Results != nil {
		t.Errorf("another Pod's verdict counts: %v", got.Results)
	}
	if got := ParseVerdict("pod \nready job/a", ""); got.Results != nil {
		t.Errorf("a verdict counts without a UID: %v", got.Results)
	}
}
