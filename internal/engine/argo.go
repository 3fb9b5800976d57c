package engine

import (
	"fmt"

	"github.com/berth-project/berth/internal/engine/facts"
	"github.com/berth-project/berth/pkg/index"
	"github.com/berth-project/berth/pkg/release"
)

// ArgoAdvice says how to keep Argo CD in sync with an object that berth has just changed, if its
// default diff would show that change for ever. Otherwise it returns "".
func ArgoAdvice(o *index.Object) string {
	tracked := o.Source == release.FromArgoCD || facts.Of(o).Also != ""
	diffedWhole := o.Kind == index.PodDisruptionBudget || o.Kind == index.Rollout
	if !tracked || !diffedWhole {
		return ""
	}
	return fmt.Sprintf("Argo CD may show %s as out of sync. To end that, annotate its Application with "+
		"argocd.argoproj.io/compare-options=ServerSideDiff=true,IncludeMutationWebhook=true.", o.Ref)
}
