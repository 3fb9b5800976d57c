//go:build integration

package policy_test

import (
	"errors"
	"regexp"
	"testing"

	"github.com/berth-project/berth/internal/testing/fixture"
	"github.com/berth-project/berth/internal/testing/testcluster"
)

// The namespace is off, so that no write here reaches berth. The policy is confined to it.
func TestOnlyTheListedMayOptOut(t *testing.T) {
	t.Parallel()
	ns := cluster.NamespaceBeforeBerth(t)
	values := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindStringSubmatch(policyPage(t))[1]
	render := func(flags ...string) testcluster.Command {
		args := []string{"template", "berth", testcluster.Path("charts/berth"), "--namespace=berth-system", "--values=-", "--show-only=templates/opt-out.yaml"}
		return cluster.Helm(4, append(args, flags...)...).Stdin(values)
	}
	want(t, render("--set-json=optOut.groups=[]", "--set-json=optOut.users=[]"), 1, "needs someone")
	ns.Apply(render().Must(t).Stdout, "--dry-run=server")
	ns.Apply(render("--set=namespaces={" + ns.Name + "}").Must(t).Stdout)
	cluster.Kubectl("create", "clusterrolebinding", ns.Name, "--clusterrole=cluster-admin", "--user=tenant", "--user=system:serviceaccount:velero:velero").Must(t)

	const tenant, refusal = "--as=tenant", "Only the users and groups in berth's chart value optOut may"
	change := func(verb, setting string, flags ...string) testcluster.Command {
		return ns.Kubectl(append([]string{verb, "--overwrite", "--dry-run=server", "namespace", ns.Name, setting}, flags...)...)
	}
	testcluster.Eventually(t, func() error { return outcome(t, change("label", "berth.dev/mode=warn", tenant), 1, refusal) })
	want(t, change("label", "berth.dev/mode-", tenant), 1, refusal)
	want(t, change("annotate", "berth.dev/rules=service=off", tenant), 1, refusal)
	want(t, ns.Kubectl("patch", "namespace", ns.Name, "--subresource=status", `--patch={"metadata":{"labels":{"berth.dev/mode":"warn"}}}`, tenant), 1, refusal)
	change("label", "team=a", tenant).Must(t)
	change("label", "berth.dev/mode=warn", tenant, "--as-group=platform").Must(t)
	change("annotate", "berth.dev/rules=service=off", "--as=system:serviceaccount:velero:velero").Must(t)

	restored := fixture.Service("restored", "app=r").Labelled("velero.io/restore-name=x")
	want(t, apply(ns, restored, tenant), 1, refusal, "velero.io/restore-name")
	apply(ns, restored, "--as=system:serviceaccount:velero:velero").Must(t)
	apply(ns, restored.Selecting("app=s"), tenant).Must(t)
	want(t, ns.Kubectl("patch", "service/restored", "--subresource=status", `--patch={"metadata":{"annotations":{"berth.dev/share-with":"*"}}}`, tenant), 1, refusal)

	for name, value := range map[string]string{"waive": "service until " + inDays(100) + ": why", "share-with": "blue"} {
		plain := fixture.Deployment(name, "app="+name)
		excepted := plain.Annotated("berth.dev/"+name, value)
		want(t, apply(ns, excepted, tenant), 1, refusal, "berth.dev/"+name)
		apply(ns, excepted).Must(t)
		// Its ReplicaSet has the annotation too, from a controller that is not listed.
		testcluster.Eventually(t, func() error {
			if ns.Kubectl("get", "replicasets", "--selector=app="+name, "--output=name").Must(t).Stdout == "" {
				return errors.New("the Deployment has no ReplicaSet")
			}
			return nil
		})
		apply(ns, excepted.Image("app:2"), tenant).Must(t)
		want(t, apply(ns, plain.Annotated("berth.dev/"+name, value+"s"), tenant), 1, refusal)
		apply(ns, plain, tenant).Must(t)
	}
}
