package wait_test

import (
	"fmt"

	"github.com/berth-project/berth/pkg/wait"
)

func ExampleParse() {
	targets, err := wait.Parse("svc/db, https://app:secret@api/health, jbo/migrate")
	fmt.Println(targets)
	fmt.Println(err)
	// Output:
	// [service/db https://xxxxx@api/health]
	// "jbo/migrate" has an unknown kind; write "job/migrate"
}

func ExampleParseVerdict() {
	const stored = "pod 0b9c6c0e\nwaiting service/db: it has no ready endpoint"
	result, _ := wait.ParseVerdict(stored, "0b9c6c0e").Of(wait.Target{Kind: wait.Service, Name: "db"})
	fmt.Printf("%s: %s\n", result.State, result.Reason)
	// Output: waiting: it has no ready endpoint
}
