package validate

import "slices"

// RuleWaiver is the name of the rule in this file.
const RuleWaiver Rule = "waiver"

var waiverRule = definition{
	name:        RuleWaiver,
	description: "A line of the annotation berth.dev/waive is not valid.",
	remedy:      `Write each line of berth.dev/waive as "RULE until YYYY-MM-DD: REASON".`,
	level:       Warn,
	checkWrite:  func(c writeCheck) []problem { return c.invalidWaivers() },
	checkState:  func(c stateCheck) []problem { return c.invalidWaivers() },
}

// invalidWaivers spells out only the first invalid line, so that the answer is of bounded size.
func (s subject) invalidWaivers() []problem {
	invalid := slices.DeleteFunc(waiversOf(&s.entry.Object, s.allRules), func(w waiver) bool { return w.err == nil })
	if len(invalid) == 0 {
		return nil
	}
	problems := problemWith(s.entry, refuseIfNew, invalid[0].explain(s.entry.Ref, s.policy.Now))
	problems[0].offenders = func() (lines []string) {
		for _, w := range invalid {
			lines = append(lines, w.line)
		}
		return lines
	}
	return problems
}
