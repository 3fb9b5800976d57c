package live

import (
	"time"

	"github.com/berth-project/berth/pkg/object"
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

func waiting(doc *object.Document) (found []Waiting) {
	if !doc.HasWaitStatus() {
		return nil // It is no Pod, or has not been started.
	}
	verdict := wait.ParseVerdict(doc.Annotation(wait.StatusAnnotation), doc.UID)
	for _, target := range doc.PendingTargets() {
		result, hasVerdict := verdict.Of(target)
		if !hasVerdict && target.IsObject() {
			result.Reason = "berth has given no verdict yet, and may be down"
		}
		if result.State != wait.Ready {
			found = append(found, Waiting{doc.Namespace, doc.Name, target.String(), result.Reason, doc.CreatedAt()})
		}
	}
	return found
}
