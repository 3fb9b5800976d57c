//go:build integration

package twin_test

import "github.com/berth-project/berth/internal/testing/testcluster"

func (g *game) arrive(*release, int) error { return g.setMode("enforce") }

// changeMode leaves out off, which is one of the absences.
func (g *game) changeMode(_ *release, choice int) error {
	switch g.mode {
	case "off":
		return errNotApplicable
	case "enforce":
		return g.setMode([]string{"warn", "validate"}[choice%2])
	default:
		return g.setMode("enforce")
	}
}

func (g *game) setMode(mode string) error {
	g.say("kubectl label namespace berth.dev/mode=%s", mode)
	g.mode = mode
	defer g.holdBerth()()
	return cluster.SetMode(g.ctx, g.with.namespace, mode)
}

// restartBerth is rare, because it holds up every history and has berth read the whole cluster.
func (g *game) restartBerth(_ *release, choice int) error {
	if g.mode == "off" || choice%2 == 0 {
		return errNotApplicable
	}
	g.say("restart berth")
	holdWrites()
	defer berthUp.Unlock()
	watcher.disturb()
	defer watcher.disturb()
	return g.startBerth()
}

// startBerth starts it with another wait image, as an upgrade does.
func (g *game) startBerth() error {
	return berth.Restart(g.ctx, "--wait-image=berth-wait:"+testcluster.UniqueName("v1"))
}

// holdWrites locks berthUp at a moment when no history needs berth to remember.
func holdWrites() {
	berthMemory.Lock()
	defer berthMemory.Unlock()
	berthUp.Lock()
}
