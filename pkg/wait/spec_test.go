package wait

import (
	"strings"
	"testing"
	"time"
)

func TestParseSpec(t *testing.T) {
	const consul = "consul://consul:8500/a"
	for _, c := range []struct {
		targets, timeout, token string
		wantTimeout             time.Duration
		wantToken               SecretKey
		wantErr                 string
	}{
		{targets: " ,\n", timeout: "never"},
		{targets: "job/a", wantTimeout: 5 * time.Minute},
		{targets: "job/a", timeout: "0", token: "unused"},
		{targets: consul, timeout: " 90s\n", token: "acl", wantTimeout: 90 * time.Second, wantToken: SecretKey{"acl", "token"}},
		{targets: consul, timeout: "0", token: "acl/Read_Only", wantToken: SecretKey{"acl", "Read_Only"}},
		{targets: "job/a", timeout: "30", wantErr: `write "30s"`},
		{targets: "job/a", timeout: "10 Minutes", wantErr: `write "10m"`},
		{targets: "job/a", timeout: "-1h", wantErr: `write "1h"`},
		{targets: consul, token: "acl/..", wantErr: `"acl/.." does not name a Secret`},
	} {
		spec, err := ParseSpec(map[string]string{ForAnnotation: c.targets, TimeoutAnnotation: c.timeout, ConsulTokenAnnotation: c.token})
		if c.wantErr != "" {
			if err == nil || !strings.Contains(err.Error(), c.wantErr) {
				t.Errorf("%+v: error %v", c, err)
			}
		} else if err != nil || spec.Timeout != c.wantTimeout || spec.ConsulToken != c.wantToken {
			t.Errorf("%+v: got %+v, %v", c, spec, err)
		}
	}
}

func TestParseSpecReportsEveryFault(t *testing.T) {
	_, err := ParseSpec(map[string]string{ForAnnotation: "servce/db, job/ok, tcp://db", TimeoutAnnotation: "soon"})
	want := `berth.dev/wait-for: "servce/db" has an unknown kind; write "service/db"
berth.dev/wait-for: "tcp://db" has no port; write "tcp://db:PORT"
berth.dev/wait-timeout: "soon" is not a duration such as "90s" or "1h30m", or "0" for none; write "5m"`
	if err == nil || err.Error() != want {
		t.Errorf("got\n%v\nwant\n%s", err, want)
	}
}
