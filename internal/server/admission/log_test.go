package admission_test

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"

	"github.com/berth-project/berth/internal/testing/fixture"
)

func TestARefusalIsLoggedWithItsUser(t *testing.T) {
	var log bytes.Buffer
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))

	body := review(t, fixture.Deployment("red", "app=w").Pods("app=w,instance=blue"), nil, false)
	body = bytes.Replace(body, []byte(`"userInfo":{}`), []byte(`"userInfo":{"username":"ada"}`), 1)
	if post(t, handlers(fixture.Index()), "/validate", body).Allowed || !strings.Contains(log.String(), "user=ada") {
		t.Errorf("the log is %q", log.String())
	}
}
