package probe_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/berth-project/berth/pkg/wait"
	"github.com/berth-project/berth/pkg/wait/probe"
)

func ExampleProber_Check() {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()

	target, err := wait.ParseTarget(server.URL + "/health")
	if err != nil {
		panic(err)
	}
	result := probe.Prober{}.Check(context.Background(), target)
	fmt.Printf("%s: %s\n", result.State, result.Reason)
	// Output: waiting: it answers 404 Not Found
}
