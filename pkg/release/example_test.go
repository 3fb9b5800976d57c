package release_test

import (
	"fmt"

	"github.com/berth-project/berth/pkg/release"
)

func ExampleClaims_Identify() {
	for _, claims := range []release.Claims{{Helm: "red", Instance: "web"}, {Instance: "web"}} {
		id := claims.Identify()
		fmt.Println(id.Name, id.Guessed)
	}
	// Output:
	// red false
	// web true
}
