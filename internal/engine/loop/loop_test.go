package loop

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"go.yaml.in/yaml/v3"
	"pgregory.net/rapid"
)

// anyone is a cast in which only some roles write.
type anyone struct{}

func (anyone) Roles() []string {
	return []string{"critic", "executor", "explore", "guide", "partner", "planner", "shell", "skeptic", "tester"}
}
func (anyone) Role(name string) (Role, error) {
	if slices.Contains([]string{"critic", "explore", "guide", "planner"}, name) {
		return Role{}, nil
	}
	return Role{Tools: []string{"write_file"}}, nil
}

func builtIns(t *testing.T) map[string]Loop {
	t.Helper()
	loops := map[string]Loop{}
	files, _ := fs.Glob(BuiltIns(), "*.yml")
	for _, file := range files {
		data, _ := fs.ReadFile(BuiltIns(), file)
		loop, err := Parse(file, data, anyone{})
		if err != nil {
			t.Fatal(err)
		}
		loops[loop.Name] = loop
	}
	return loops
}

const endless = 2000

// walk runs a loop as the engine does, and lists the stages that it enters, up to a limit that no loop should reach.
func walk(loop Loop, p Progress, items int, end func(Stage) Ending) (entered []string, complete bool) {
	relist := func(lists ...List) {
		for _, stage := range loop.Stages {
			if slices.Contains(lists, stage.Each) {
				p.Left[stage.ID] = items
			}
		}
	}
	p.Left = map[string]int{}
	relist(Phases, Parts, BlockingFindings)
	for len(entered) < endless {
		id, complete := loop.Next(p)
		if id == "" {
			return entered, complete
		}
		stage := loop.Stage(id)
		ending := end(stage)
		target := loop.Stage(stage.Gate.OnFail)
		if ending == Passed || ending == Halted && stage.Optional {
			p.Left[stage.ID]--
		} else if ending == Failed && target.Each == Phases {
			p.Left[target.ID] = max(p.Left[target.ID], 1)
		}
		if slices.Contains(stage.yields(), Plan) && stage.Role != "" {
			relist(Phases)
		} else if slices.Contains(stage.yields(), Findings) && stage.Each != Parts {
			relist(Parts, BlockingFindings)
		}
		entered, p.Visits = append(entered, id), append(p.Visits, Visit{Stage: id, Ending: ending})
	}
	return entered, false
}

func TestWaysThroughAFix(t *testing.T) {
	fix := builtIns(t)["fix"]
	// Each way lists the stages, with any ending but passed after a colon.
	for way, wantComplete := range map[string]bool{
		"reproduce plan implement implement prove review":                                                true,
		"reproduce plan implement implement prove:failed repair prove review:failed repair prove review": true,
		"reproduce plan implement implement:retest reproduce implement prove review":                     true,
		"reproduce plan:again plan implement implement prove review":                                     true,
		"reproduce plan implement implement prove:failed repair prove:failed repair prove:failed":        false,
		"reproduce plan implement:retest reproduce implement:retest reproduce implement:retest":          false,
		"reproduce:halted": false,
	} {
		steps, taken := strings.Fields(way), 0
		entered, complete := walk(fix, Progress{Holds: []Condition{NeedsRed}}, 2, func(stage Stage) Ending {
			id, ending, given := strings.Cut(steps[min(taken, len(steps)-1)], ":")
			taken++
			if id != stage.ID {
				t.Fatalf("%s: step %d is %s", way, taken, stage.ID)
			} else if !given {
				return Passed
			}
			return Ending(ending)
		})
		if len(entered) != len(steps) || complete != wantComplete {
			t.Errorf("%s: went %v, complete is %v", way, entered, complete)
		}
	}
}

// answer gives a loop's stages any endings that they can have without a person. Answers that repeat for ever find the
// circles that chance would leave.
func answer(t *rapid.T, loop Loop, watch func(Stage, Ending)) (entered []string, complete bool) {
	p := Progress{
		Holds: rapid.SliceOf(rapid.SampledFrom([]Condition{NeedsRed, BlindTest, Unreviewed, Unscouted, Candidates})).
			Draw(t, "holds"),
	}
	answers, turn := rapid.SliceOfN(rapid.IntRange(0, 59), 1, 6).Draw(t, "answers"), 0
	return walk(loop, p, rapid.IntRange(0, 3).Draw(t, "items"), func(stage Stage) Ending {
		endings := []Ending{Passed, Passed}
		if stage.Gate.Check != (Check{}) {
			endings = append(endings, Failed, Failed)
		}
		if stage.Role != "" && stage.Produces != Repro && loop.Producer(Repro) != "" &&
			slices.Contains(p.Holds, NeedsRed) {
			endings = append(endings, Retest)
		}
		if stage.Role != "" {
			endings = append(endings, Halted)
		}
		ending := endings[answers[turn%len(answers)]%len(endings)]
		turn++
		watch(stage, ending)
		return ending
	})
}

func TestHuginnsOwnLoopsEndAndOnlyCompleteWithAProof(t *testing.T) {
	for name, loop := range builtIns(t) {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			proven := false
			entered, complete := answer(t, loop, func(stage Stage, ending Ending) {
				proves := stage.Gate.Check.Name == CheckProof
				if proves || slices.Contains(stage.yields(), Change) {
					proven = proves && ending == Passed
				}
			})
			if len(entered) == endless {
				t.Fatalf("it does not end: %v", entered[:50])
			} else if complete && loop.Commits() && !proven {
				t.Fatalf("it completes with a change that is not proven: %v", entered)
			}
		}))
	}
}

// anyLoop writes a file whose keys are sound one by one, and whose ways are drawn at random.
func anyLoop(t *rapid.T) string {
	count := rapid.IntRange(1, 5).Draw(t, "stages")
	pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "key") }
	target := func() string { return fmt.Sprint("s", rapid.IntRange(0, count-1).Draw(t, "target")) }
	file := "name: own\ngiven: [plan, findings]\n" + pick(
		"",
		"max_iterations: 2\n",
	) + pick(
		"",
		"",
		"",
		"rescue: "+target()+"\n",
	) + "stages:\n"
	for i := range count {
		file += fmt.Sprintf(
			"- {id: s%d, goal: Work., %s%s%s%s%s%s%s}\n",
			i,
			pick(
				"",
				"",
				"produces: repro, ",
				"produces: plan, ",
				"produces: findings, ",
			),
			pick("", "", "max_entries: 2, "),
			pick("", "", "", "optional: true, "),
			pick(
				"",
				"",
				"",
				"each: phase, ",
				"each: charge, ",
			),
			pick("", "", "", "when: needs_red, ", "when: unreviewed, else: "+target()+", "),
			pick(
				"",
				"",
				"",
				"then: end, ",
				"then: "+target()+", ",
			),
			pick("", "gate: {check: proof}", "gate: {check: {command: make}, on_fail: "+target()+"}"),
		)
	}
	return file
}

func TestEveryAcceptedLoopEndsWhateverItsGatesAnswer(t *testing.T) {
	circling, refused := 0, 0
	rapid.Check(t, func(t *rapid.T) {
		for range 30 { // most of what is drawn is refused
			file := anyLoop(t)
			loop, err := Parse("own.yml", []byte(file), anyone{})
			if err != nil {
				refused += strings.Count(err.Error(), "go round for ever")
				continue
			}
			if slices.ContainsFunc(loop.IDs(), func(id string) bool { return loop.reach(id)[id] }) {
				circling++
			}
			entered, _ := answer(t, loop, func(Stage, Ending) {})
			if len(entered) == endless {
				t.Fatalf("this is accepted, and does not end: %v\n%s", entered[:50], file)
			}
		}
	})
	if circling < 50 || refused < 50 {
		t.Errorf("only %d accepted loops had a circle, and %d were refused for one", circling, refused)
	}
}

func FuzzParse(f *testing.F) {
	files, _ := fs.Glob(BuiltIns(), "*.yml")
	for _, file := range files {
		data, _ := fs.ReadFile(BuiltIns(), file)
		f.Add(file, data)
	}
	f.Fuzz(func(t *testing.T, file string, data []byte) {
		loop, err := Parse(file, data, anyone{})
		if err != nil {
			return
		}
		var pinned Loop
		stored, err := json.Marshal(
			loop,
		)
		if err != nil || json.Unmarshal(stored, &pinned) != nil ||
			!slices.Equal(pinned.IDs(), loop.IDs()) {
			t.Fatalf("it cannot be pinned: %v", err)
		}
		loop.Next(Progress{})
	})
}

func TestWhatIsRefusedComesWithItsLineAndARemedy(t *testing.T) {
	const work, gate = "- {id: a, goal: Work.}\n", "gate: {check: proof"
	for file, want := range map[string]string{
		"":                                      "own.yml:1: the file is empty",
		"name: other\nstages:\n" + work:         `own.yml:1: the loop is named "other"`,
		"name: own\nstage:\n" + work:            `own.yml:2: unknown key "stage"; did you mean "stages"?`,
		"- id: a\n  gaol: Work.\n":              `own.yml:4: unknown key "gaol" in stages[1]; did you mean "goal"?`,
		"- id: a\n  goal: x\n  role: critik\n":  `own.yml:5: stage "a": there is no role "critik"; did you mean "critic"?`,
		"- id: a\n  gate:\n    check: prof\n":   `own.yml:5: stage "a": there is no check "prof"; did you mean "proof"?`,
		"- id: a\n  gate: {check: make test}\n": `own.yml:4: stage "a": this is no check's name; write {command: …}`,
		"- id: a\n  gate: {check: {run: x}}\n":  `own.yml:4: stages[1].gate.check: write a check's name`,
		"- id: repair\n  gate:\n    check: proof\n    on_fail: repiar\n":                    `own.yml:6: stage "repair": there is no stage "repiar"; did you mean "repair"?`,
		"- {id: a, goal: x, then: end}\n- {id: b, goal: x}\n":                               `own.yml:4: stage "b": no run can get here`,
		"- {id: a, goal: x, consumes: [plan]}\n- {id: b, goal: x, produces: plan}\n":        `own.yml:3: stage "a": it needs plan before "b" has produced it`,
		"- {id: a, goal: x, produces: notes.md}\n- {id: b, goal: x, consumes: note.md}\n":   `own.yml:4: stage "b": there is no artifact "note.md"; did you mean "notes.md"?`,
		"- {id: a, role: critic, goal: x, consumes: change}\n":                              "add given: [change]",
		work + "- {id: b, " + gate + ", on_fail: a}}\n":                                     `own.yml:4: stage "b": a → b → a can go round for ever; set max_iterations`,
		"- {id: a, goal: x, max_entries: 2, optional: true}\n- {id: b, goal: x, then: a}\n": "never passed over",
		"- {id: end, goal: x}\n": "other than",
		work + work:              `own.yml:4: stage "a": an earlier stage has this id`,
		"- {id: a}\n":            "a goal, a gate or both",
		"- {id: a, role: critic, goal: x, produces: change}\n":                      "no tool that writes",
		"- {id: a, goal: x, produces: ruling}\n":                                    "add each: charge",
		"- {id: a, goal: x, each: phase}\n":                                         "it needs plan",
		"- {id: a, gate: {mode: ai+human}}\n":                                       "on_fail",
		"- {id: a, goal: x, gate: {mode: ai+human}}\nschedule: {cron: '@daily'}\n":  "nobody is there to approve",
		work + "schedule: {cron: '0 0 30 2 *'}\n":                                   "own.yml:4: this cron line names a day that never comes",
		work + "schedule: {cron: '@daily', time_zone: Oslo}\n":                      `no time zone "Oslo"`,
		work + "- {id: b, gate: {mode: ai+human, on_fail: end}}\n":                  "name a stage with a goal",
		work + "- {id: b, gate: {check: no_harm}}\n- {id: c, " + gate + "}}\n":      `own.yml:4: stage "b": a loop's commits are either`,
		"- {id: a, goal: x, consumes: [b.md]}\n- {id: b, role: explore, goal: x}\n": `it needs b.md before "b" has produced it`,
		"- {id: a, goal: x, produces: docs/a.md}\n":                                 "to commit a file, write produces: change",
		"- {id: a, gate: {check: {command: ' '}}}\n":                                "write a check's name",
		work + "schedule: {cron: '0 3 * * 7'}\n":                                    "Sunday is 0",
		work + "run: {max_tokens: 9}\n":                                             `unknown key "run"`,
	} {
		if strings.HasPrefix(file, "-") {
			file = "name: own\nstages:\n" + file
		}
		_, err := Parse("own.yml", []byte(file), anyone{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%sgot %v\nwant %s", file, err, want)
		}
	}
	for _, rest := range []string{
		"stages: [{id: a, gate: {check: {command: 'true'}}}]",
		"schedule: {cron: '@daily'}\nstages: [{id: a, gate: {check: proof}}]",
		"given: [repro]\nstages: [{id: a, gate: {check: proof}}, {id: b, gate: {check: merge}}]",
		"stages: [{id: a, gate: {check: proof}}, {id: b, gate: {check: scope}}]",
	} {
		_, err := Parse(
			"verify.yml",
			[]byte("name: verify\n"+rest),
			anyone{},
		)
		if err == nil ||
			!strings.Contains(err.Error(), "another name") {
			t.Errorf("verify was replaced by %s: %v", rest, err)
		}
	}
}

func TestACriticProducesFindingsUnlessToldOtherwise(t *testing.T) {
	_, err := Parse(
		"own.yml",
		[]byte("name: own\nstages: [{id: a, role: critic, goal: x, gate: {check: findings}}]"),
		anyone{},
	)
	if err != nil {
		t.Error(err)
	}
}

func TestASchedulesTimesFollowItsZone(t *testing.T) {
	for _, test := range [][3]string{
		{"0 3 * * 1-5", "2026-01-09T12:00:00Z", "2026-01-12T02:00:00Z"},
		{"0 3 * * *", "2026-07-01T12:00:00Z", "2026-07-02T01:00:00Z"},
		{"30 2 * * *", "2026-10-25T00:30:00Z", "2026-10-26T01:30:00Z"}, // half past two comes twice that night
		{"30 * * * *", "2026-10-25T00:30:00Z", "2026-10-25T01:30:00Z"},
	} {
		after, _ := time.Parse(time.RFC3339, test[1])
		next, err := (Schedule{Cron: test[0], TimeZone: "Europe/Oslo"}).Next(after)
		if err != nil || next.UTC().Format(time.RFC3339) != test[2] {
			t.Errorf("%v: got %v, %v", test, next.UTC(), err)
		}
	}
}

// TestTheSchemaHasEveryKey keeps schema.json in step with the types.
func TestTheSchemaHasEveryKey(t *testing.T) {
	var schema jsonschema.Schema
	err := json.Unmarshal(Schema, &schema)
	if err != nil {
		t.Fatal(err)
	}
	stage := schema.Properties["stages"].Items
	for kind, part := range map[reflect.Type]*jsonschema.Schema{
		reflect.TypeFor[Loop](): &schema, reflect.TypeFor[Schedule](): schema.Properties["schedule"], reflect.TypeFor[Stage](): stage,
		reflect.TypeFor[Gate](): stage.Properties["gate"], reflect.TypeFor[Interview](): stage.Properties["interview"],
	} {
		var keys []string
		for field := range kind.Fields() {
			key := field.Tag.Get("yaml")
			if key != "-" {
				keys = append(keys, key)
				if part.Properties[key] != nil &&
					strings.Trim(fmt.Sprint(part.Properties[key].Enum), "[]") != field.Tag.Get("oneof") {
					t.Errorf("%s takes %s", key, field.Tag.Get("oneof"))
				}
			}
		}
		slices.Sort(keys)
		if !slices.Equal(keys, slices.Sorted(maps.Keys(part.Properties))) {
			t.Errorf("%v has the keys %v", kind, keys)
		}
	}
	checks := stage.Properties["gate"].Properties["check"].AnyOf[0].Enum
	if fmt.Sprint(checks) != fmt.Sprint(Checks) {
		t.Errorf("the schema has the checks %v, and the code %v", checks, Checks)
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		t.Fatal(err)
	}
	own, _ := filepath.Glob("builtin/*.yml")
	examples, _ := filepath.Glob("../../../examples/loops/.huginn/loops/*.yml")
	for _, file := range append(own, examples...) {
		var value any
		data, _ := os.ReadFile(file)
		err := errors.Join(yaml.Unmarshal(data, &value), resolved.Validate(value))
		if err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}
