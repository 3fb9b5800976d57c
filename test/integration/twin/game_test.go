//go:build integration

package twin_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	"github.com/berth-project/berth/internal/testing/testcluster"
)

// errNotApplicable is a step's answer, before it has done anything, if it does not apply.
var errNotApplicable = errors.New("the step makes no sense now")

// side is one of the twins.
type side struct {
	namespace string
	client    dynamic.Interface
	// warnings are those in the API server's answers. The first oldWarnings are from earlier steps.
	warnings    []string
	oldWarnings int
	// replaced counts, for each release, the pods that were there before a step and not after it.
	replaced map[string]int
	// before is the state that the current step began with.
	before state
}

func (s *side) api(k kind) dynamic.ResourceInterface {
	return s.client.Resource(k.gvr()).Namespace(s.namespace)
}

// HandleWarningHeader implements [rest.WarningHandler].
func (s *side) HandleWarningHeader(_ int, _, text string) { s.warnings = append(s.warnings, text) }

const modeLabel = "berth.dev/mode"

func newSide(ctx context.Context, labels map[string]string) (s *side, err error) {
	s = &side{namespace: testcluster.UniqueName("twin"), replaced: map[string]int{}}
	config := rest.CopyConfig(cluster.Config)
	config.WarningHandler = s
	s.client, err = dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return s, cluster.CreateNamespace(ctx, s.namespace, labels)
}

// game is one history while it is played.
type game struct {
	ctx           context.Context
	with, without *side
	// mode is the mode of the twin with berth. The other twin stays in mode off.
	mode     string
	releases []*release
	// freeNames have been given up by renamed releases.
	freeNames []string
	// serial makes each image, restart and new name differ from the last.
	serial   int
	commands []string
	// forcedConflicts counts the writes that were forced over another manager's claim to a labelled selector.
	forcedConflicts int
	// migrated holds the revisions whose Job has run.
	migrated sets.Set[migration]

	// absence is empty while berth is there, and beforeAbsence is the twin with berth when it last left.
	absence       absence
	beforeAbsence state
	// diverged holds the releases whose pods the current step has rightly made differ between the twins.
	diverged sets.Set[string]
	// berthWasAway is set if berth was away during the current step.
	berthWasAway bool

	// pastCollisions have existed with berth at the start of any step so far, or just before startOver uninstalled a release.
	pastCollisions sets.Set[collision]
	// hadOnlyOthersPods is true for a Service that, when a step last began with it, reached other releases and no workload of its own.
	hadOnlyOthersPods map[ref]bool
	// serviceRecords hold what the promises remember of each Service.
	serviceRecords map[ref]*serviceRecord
}

// outcome is a history as far as it was played.
type outcome struct {
	played   history
	commands []string
	// err is a *breach if berth broke a promise.
	err error
}

func (o outcome) String() string {
	return fmt.Sprintf("  %s\n%v", strings.Join(o.commands, "\n  "), o.err)
}

// play plays a history in two new namespaces, until -steps moves have made sense or one has failed.
func play(ctx context.Context, h history) outcome {
	g := &game{ctx: ctx, mode: "off", pastCollisions: sets.New[collision](), migrated: sets.New[migration](), diverged: sets.New[string]()}
	for _, r := range h.releases {
		r.applied = map[ref]manifest{}
		g.releases = append(g.releases, &r)
	}
	for _, id := range strays {
		g.releases = append(g.releases, &release{id: id, name: id, tool: kubectlApply, identity: unowned, applied: map[ref]manifest{}})
	}
	result := outcome{played: history{releases: h.releases}, err: g.newNamespaces()}
	for _, m := range h.moves {
		if result.err != nil || len(result.played.moves) == *length {
			break
		}
		if err := g.take(m); !errors.Is(err, errNotApplicable) {
			result.played.moves = append(result.played.moves, m)
			result.err = err
		}
	}
	if result.err == nil {
		result.err = g.endAbsence()
	}
	result.commands = g.commands
	result.err = cmp.Or(result.err, g.comeBack())
	return result
}

func (g *game) newNamespaces() (err error) {
	g.serviceRecords, g.hadOnlyOthersPods = map[ref]*serviceRecord{}, map[ref]bool{}
	labels := map[string]string{modeLabel: g.mode}
	switch g.absence.how {
	case switchedOff:
		labels[modeLabel] = "off"
	case webhooksDeleted:
		labels[noWebhooksLabel] = "true"
	}
	g.with, err = newSide(g.ctx, labels)
	if err != nil {
		return err
	}
	if g.absence.how == killed {
		withoutVerdicts.Store(g.with.namespace, true)
	}
	g.without, err = newSide(g.ctx, map[string]string{modeLabel: "off"})
	return err
}

// take plays one move, with the absence of berth that it may begin or end, and checks the promises.
func (g *game) take(m move) error {
	s := steps[slices.IndexFunc(steps, func(s step) bool { return s.name == m.step })]
	r := g.releases[m.release]
	if !s.anyTime && len(r.applied) == 0 {
		return errNotApplicable
	}
	if s.needsBerth || g.absence.steps == 0 {
		if err := g.endAbsence(); err != nil {
			return err
		}
	}
	if m.absence.how != "" && !s.needsBerth && !g.isAbsent() && g.mode != "off" {
		g.beforeAbsence = g.with.state()
		if err := g.leave(m.absence); err != nil {
			return err
		}
	}
	g.beginStep()
	if err := s.play(g, r, m.choice); err != nil {
		return err
	}
	g.absence.steps--
	if err := g.checkPromises(s); err != nil {
		return err
	}
	return g.startOver()
}

func (g *game) beginStep() {
	g.with.before, g.without.before = g.with.state(), g.without.state()
	g.with.oldWarnings = len(g.with.warnings)
	g.pastCollisions = g.pastCollisions.Union(g.with.before.collisions())
	for _, o := range g.with.before.servicesAndBudgets() {
		g.hadOnlyOthersPods[o.ref] = len(g.with.before.reached(o)) > 0 && !g.with.before.hasWorkload(o)
	}
	g.berthWasAway = g.isAbsent()
}

// endAbsence brings berth back, if it is away, and checks that it catches up.
func (g *game) endAbsence() error {
	if !g.isAbsent() {
		return nil
	}
	g.beginStep()
	if err := g.comeBack(); err != nil {
		return err
	}
	return g.checkPromises(step{})
}

// say adds a line to the history as a failure prints it.
func (g *game) say(format string, args ...any) {
	g.commands = append(g.commands, fmt.Sprintf(format, args...))
}

func (g *game) next() int {
	g.serial++
	return g.serial + 1
}

func (g *game) release(id string) *release {
	return g.releases[slices.IndexFunc(g.releases, func(r *release) bool { return r.id == id })]
}
