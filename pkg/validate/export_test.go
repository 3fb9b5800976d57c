package validate

// AskedBy reports which parts of berth ask a rule: the webhook about a write, the controller about a stored selector, and an audit.
func AskedBy(name Rule) (webhook, controller, audit bool) {
	rule := lookup(name)
	return rule.checkWrite != nil, rule.watched, rule.checkState != nil
}
