package status

import (
	"fmt"
	"time"

	"github.com/berth-project/berth/internal/engine/query"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/wait"
)

// Waiting is a target that holds up a pod. Only the pod knows which of its network targets have
// answered, so all of those are listed.
type Waiting struct {
	Namespace string `json:"namespace"`
	Pod       string `json:"pod"`
	Target    string `json:"target"`
	Reason    string `json:"reason"`
	// Since is when the pod was created.
	Since time.Time `json:"since"`
}

func waiting(doc *index.Document) (found []Waiting) {
	named := fmt.Sprintf(".#(name==%q)", wait.ContainerName)
	container := query.Field(doc, "status.initContainerStatuses"+named)
	if doc.Kind != index.Pod || doc.Idle || !container.Exists() || container.Get("state.terminated.exitCode").Raw == "0" {
		return nil
	}
	var args []string
	for _, arg := range query.Field(doc, "spec.initContainers"+named+".args").Array() {
		args = append(args, arg.Str)
	}
	targets, _ := wait.ParseArgs(args) // The container reports its own faults.
	verdict := wait.ParseVerdict(query.Annotation(doc, wait.StatusAnnotation).Str, doc.UID)
	for _, target := range targets {
		if result, _ := verdict.Of(target); result.State != wait.Ready {
			found = append(found, Waiting{doc.Namespace, doc.Name, target.String(), result.Reason, query.Field(doc, "metadata.creationTimestamp").Time()})
		}
	}
	return found
}
