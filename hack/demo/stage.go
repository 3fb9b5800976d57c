package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"

	"golang.org/x/term"

	"github.com/berth-project/berth/internal/testcluster"
)

// tools maps the commands that the user sees to the programs in bin/tools.
var tools = map[string]string{"helm": "helm4", "kubectl": "kubectl"}

// stage runs commands and shows them. After the first error it does nothing, so
// that the story reads straight through.
type stage struct {
	ctx     context.Context
	cluster *testcluster.Cluster
	acts    int
	err     error
}

func (s *stage) do(step func() error) {
	if s.err == nil {
		s.err = step()
	}
}

func (s *stage) print(style, text string) {
	if s.err != nil {
		return
	}
	if style != "" && os.Getenv("NO_COLOR") == "" && term.IsTerminal(int(os.Stdout.Fd())) {
		text = "\x1b[" + style + "m" + text + "\x1b[0m"
	}
	fmt.Println(text)
}

func (s *stage) act(title string) {
	s.acts++
	s.print("1", fmt.Sprintf("\n%d. %s\n", s.acts, title))
}

func (s *stage) say(text string) { s.print("", "\n   "+text) }

func (s *stage) output(style, text string) {
	for line := range strings.Lines(text) {
		s.print(style, "     "+strings.TrimRight(line, " \n"))
	}
}

// pipe shows a pipeline of commands, runs it, and returns the result of the last.
func (s *stage) pipe(commands ...string) (result testcluster.Result) {
	s.print("36", "   $ "+strings.Join(commands, " | "))
	for _, command := range commands {
		s.do(func() error { return result.Err })
		if s.err != nil {
			break
		}
		words := strings.Fields(strings.ReplaceAll(command, "'", "")) // No quoted word has a space.
		result = s.cluster.Command(tools[words[0]], words[1:]...).Dir(testcluster.Path(".")).Stdin(result.Stdout).Run(s.ctx)
	}
	return result
}

// run shows a pipeline that must succeed, and its warnings.
func (s *stage) run(commands ...string) testcluster.Result {
	result := s.pipe(commands...)
	s.do(func() error { return result.Err })
	s.output("33", result.Stderr)
	return result
}

// show is run, with the output too.
func (s *stage) show(commands ...string) { s.output("", s.run(commands...).Stdout) }

// refused shows a command that a webhook must deny, and its error.
func (s *stage) refused(command string) {
	result := s.pipe(command)
	s.do(func() error {
		if !strings.Contains(result.Stderr, "denied the request") {
			return fmt.Errorf("%s was not refused: %s%s", command, result.Stdout, result.Stderr)
		}
		return nil
	})
	s.output("31", result.Stderr)
}

var plainWord = regexp.MustCompile(`^[\w./-]+$`)

// quote makes text one word for a shell.
func quote(text string) string {
	if plainWord.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
