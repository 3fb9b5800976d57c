// Package engine makes every decision of berth's, and does no I/O. There are two ways in: Admit
// takes one write and gives its patch and findings, and Inspect takes a namespace and gives what
// stands in it. The webhook, the controller and the CLI call these, and only present the answer.
//
// The words are those of the docs: a release's pod templates are stamped with berth's label, its
// workloads' selectors are pinned and its Services' narrowed. Four more come from pkg/index:
//
//   - Claimed is the release that an object names by itself. Release is the one that counts.
//   - Added lists the places in which berth put its label, and Mark is the label's value there.
//   - Marked pods have the label from berth, and not from their author.
//   - Akin objects have one Mark, though a rename has moved one of them to another release.
package engine

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/berth-project/berth/internal/waits/inject"
	"github.com/berth-project/berth/pkg/mutate"
	"github.com/berth-project/berth/pkg/release"
	"github.com/berth-project/berth/pkg/validate"
)

// Policy is all the configuration that a decision depends on.
type Policy struct {
	Mode         validate.Mode
	Levels       Levels
	LabelKey     string
	PinSelectors bool
	// Wait describes the init container. Without an image, no wait is injected.
	Wait inject.Options

	// Now is the time by which waivers are judged.
	Now time.Time

	// modeFault and rulesFault say why a namespace's Settings do not count.
	modeFault, rulesFault error
}

// Check returns every fault in the policy, each under the name of its flag.
func (p Policy) Check() error {
	var faults []error
	if _, err := validate.ParseMode(string(p.Mode)); err != nil {
		faults = append(faults, fmt.Errorf("--mode: %w", err))
	}
	if problems := validation.IsQualifiedName(p.LabelKey); len(problems) > 0 {
		faults = append(faults, fmt.Errorf("--label-key: %q is not a label key: %s", p.LabelKey, strings.Join(problems, "; ")))
	}
	if p.LabelKey == release.InstanceLabel || p.LabelKey == release.Helm2Label {
		faults = append(faults, fmt.Errorf("--label-key: charts and operators write %q themselves; use a key of berth's own, such as berth.dev/instance", p.LabelKey))
	}
	return errors.Join(faults...)
}

// In returns the policy for a namespace in this mode.
func (p Policy) In(mode validate.Mode) Policy {
	p.Mode = mode
	return p
}

func (p Policy) judging() validate.Policy {
	return validate.Policy{Mode: p.Mode, Levels: validate.Levels(p.Levels), NoPins: !p.PinSelectors}
}

func (p Policy) changing() mutate.Options {
	return mutate.Options{Add: p.Mode == validate.ModeEnforce, Pin: p.PinSelectors}
}

// level returns the one that a finding has; refusable says whether the circumstances allow a refusal.
func (p Policy) level(rule validate.Rule, refusable bool) validate.Level {
	return p.judging().Level(rule, refusable)
}
