package pin

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-openapi/jsonpointer"

	"github.com/telltale/telltale/internal/input/scenario"
	"github.com/telltale/telltale/internal/judge"
	"github.com/telltale/telltale/internal/judge/state"
	"github.com/telltale/telltale/internal/record"
)

// This file has the last steps, which ask for what the finding lacks.

// maxTerms is how many of the differences are asked for.
const maxTerms = 3

func (s *script) conclude() (err error) {
	switch phase := s.Lapse.Phase; s.Lapse.Kind {
	case judge.Untold:
		s.untold()
	case judge.Lie:
		err = s.lie()
	case judge.Stuck:
		s.add(scenario.Step{Expect: goal(phase), Within: exactly(s.terms.Recover)})
	case judge.Deaf:
		served := fmt.Sprintf("c.at > since && c.status == 200 && c.resource == %q", s.Lapse.Names[0])
		s.add(scenario.Step{
			Expect: fmt.Sprintf(`calls.exists(c, %s && c.verb == "watch") || size(calls.filter(c, %[1]s && c.verb == "list")) > 1`, served), Within: exactly(s.terms.Recover),
		})
	case judge.WrongState:
		step := scenario.Step{Within: exactly(s.terms.Linger)}
		if !judge.Claims(s.Record, phase) && phase != record.Running && !s.Record.Trial.Clean() { // nothing says when the work has ended
			step.Within = exactly(s.terms.Recover)
		}
		step.Expect, err = s.effects()
		s.add(step)
	case judge.StaleFailure:
		s.usual = s.Baseline.Misleading(s.Record, s.Clean)
		s.add(scenario.Step{Expect: fmt.Sprintf(`done && !failures.exists(f, f.startsWith(%q))`, s.Lapse.Names[0]+" = "), Within: exactly(s.terms.Linger)})
	case judge.Unmended:
		s.unmended()
	default:
		s.evident()
	}
	return err
}

func (s *script) untold() {
	r, phase := s.Record, s.Lapse.Phase
	hold, _ := r.Step(phase, record.Hold)
	patience, content := s.terms.Tell, "told || "+goal(phase)
	if s.usual = s.Baseline.Misleading(r, s.Clean); s.Disputed == "" {
		patience += s.Baseline.Retrying(r, hold.Ended)
	}
	if phase == record.Update && !judge.Claims(r, phase) { // the objects are done all along
		content = "told"
	}
	step := scenario.Step{Expect: content, Within: roughly(patience)}
	if phase == record.Running || s.Lapse.Withdrawn {
		step = scenario.Step{Always: content, For: roughly(max(hold.Ended-hold.Began-patience, 0) + s.terms.Linger), Grace: roughly(patience)}
	}
	s.add(step)
}

func (s *script) lie() error {
	r, phase := s.Record, s.Lapse.Phase
	effects, err := s.effects()
	window := s.terms.Quiet + (&judge.Baseline{Terms: s.terms}).LagOf(r.Trial)
	wait := scenario.Step{Wait: exactly(s.terms.Recover), Until: goal(phase)}
	if last := r.Steps[len(r.Steps)-1]; last.Action == record.Hold {
		wait.Wait = roughly(max(s.terms.Hold, last.Ended-last.Began))
	}
	never := scenario.Step{Never: fmt.Sprintf("%s && !(%s)", goal(phase), effects), For: exactly(2 * window)}
	if _, ended := r.Span(phase); r.Reached(phase, ended) { // or else the claim is withdrawn, which does not make it true
		never.Grace = exactly(window)
	}
	s.add(wait, never)
	return err
}

// digest stands for a value of a Secret, and differs from run to run.
var digest = regexp.MustCompile(`\[REDACTED:digest-\w+\]`)

// effects is the condition that the differences are gone. A scenario also counts the subject's own work, which the sweep leaves out.
func (s *script) effects() (string, error) {
	r := s.Record
	_, at := r.Span(s.Lapse.Phase)
	all, swept := scenario.Effects(judge.Unlearnt(s.Baseline.Terms, r, nil).Effects(r, at)), scenario.Effects(s.Baseline.Effects(r, at))
	var patterns, terms []string
	want, got := map[string]int{}, map[string]int{}
	for _, d := range s.Lapse.Differences {
		pattern := digest.ReplaceAllString(d.Fact.String(), "*")
		if want[pattern], got[pattern] = want[pattern]+d.Want, got[pattern]+d.Got; !slices.Contains(patterns, pattern) {
			patterns = append(patterns, pattern)
		}
	}
	for _, pattern := range patterns {
		if want[pattern] != got[pattern] && len(terms) < maxTerms {
			terms = append(terms, fmt.Sprintf("effects.count(%q) == %d", pattern, want[pattern]+all.Count(pattern)-swept.Count(pattern)))
		}
	}
	if len(terms) == 0 {
		return "", errors.New("all that is wrong is a value in a Secret, which no record keeps; write a scenario that expects the right one among objects")
	}
	return strings.Join(terms, " && "), nil
}

func (s *script) unmended() {
	r := s.Record
	before := scenario.Effects(s.Baseline.Effects(r, r.Fired))
	mended := fmt.Sprintf("effects.count(%q) >= %d", s.victim(), before.Count(string(s.victim())))
	if r.Trial.Fault == record.Changed {
		mended += " && " + s.unchanged()
	}
	s.usual = s.Baseline.Misleading(r, s.Clean)
	s.add(scenario.Step{Wait: exactly(s.terms.Recover), Until: mended},
		scenario.Step{Expect: mended + " || !done || size(failures) > 0", Within: exactly(s.terms.Quiet)})
}

// unchanged is the condition that no child has the value that the trial has put there.
func (s *script) unchanged() string {
	field := "o"
	pointer, _ := jsonpointer.New(s.Record.Trial.Field) // it is our own
	for _, token := range pointer.DecodedTokens() {
		if token != "0" {
			token = strconv.Quote(token)
		}
		field += "[?" + token + "]"
	}
	return fmt.Sprintf("!objects.exists(o, o.kind == %q && %s == optional.of(%#v))", s.Record.Victim.Kind, field, s.replacement().Value)
}

// victim names the child that the trial has hit, without what differs from run to run.
func (s *script) victim() scenario.Pattern {
	r, name := s.Record, strings.ReplaceAll(s.Record.Trial.Object.Name, "<id>", "*")
	for _, clean := range s.Clean {
		for _, v := range clean.Versions {
			if n := state.Shared(v.Target(), r.Victim.Target()); r.Trial.Object.Name == "" && v.Kind == r.Victim.Kind && n >= len(name) {
				name = r.Victim.Target()[:n] + "*"
			}
		}
	}
	return scenario.Pattern(r.Victim.Kind + " " + cmp.Or(name, "*"))
}

func (s *script) replacement() judge.Replacement {
	r := s.Record
	return judge.Tampering(r.Latest(r.Fired)[r.Victim.UID].Object(), r.Trial.Field)
}

// evident asks that the rule is not broken in the same way again. A crash is one in any words.
func (s *script) evident() {
	test := fmt.Sprintf("v.rule == %q", s.Rule.Name)
	if s.Rule.Name != "crashes" {
		test += fmt.Sprintf(" && v.about == %q", s.About())
	}
	if s.Disputed == "" && s.Baseline.LagIn(s.Record) > 0 {
		test += " && !v.disputed"
	}
	step := scenario.Step{Never: "violations.exists(v, " + test + ")", For: roughly(s.pause + s.terms.Linger)}
	s.pause = 0
	s.add(step)
}
