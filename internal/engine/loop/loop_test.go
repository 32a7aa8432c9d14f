package loop

import (
	"io/fs"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func builtIns(t *testing.T) map[string]Loop {
	t.Helper()
	loops := map[string]Loop{}
	files, _ := fs.Glob(builtIn, "*.yml")
	for _, file := range files {
		name := strings.TrimSuffix(file, ".yml")
		loop, err := BuiltIn(name)
		if err != nil || loop.Name != name {
			t.Fatalf("%s is named %q: %v", file, loop.Name, err)
		}
		loops[name] = loop
	}
	return loops
}

// walk runs a loop as the engine does, and lists the stages that it enters, up to a limit that no loop should reach.
func walk(loop Loop, p Progress, end func(Stage) Ending) (entered []string, complete bool) {
	for len(entered) < 100 {
		id, complete := loop.Next(p)
		if id == "" {
			return entered, complete
		}
		stage := loop.Stage(id)
		ending := end(stage)
		if ending == Passed || ending == Halted && stage.Optional {
			p.Left[stage.Each]--
		}
		entered, p.Visits = append(entered, id), append(p.Visits, Visit{id, ending})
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
		entered, complete := walk(fix, Progress{Left: map[List]int{Phases: 2}, Holds: []Condition{NeedsRed}}, func(stage Stage) Ending {
			id, ending, given := strings.Cut(steps[min(taken, len(steps)-1)], ":")
			if taken++; id != stage.ID {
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

func TestEveryLoopEndsWhateverItsGatesAnswer(t *testing.T) {
	for name, loop := range builtIns(t) {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			p := Progress{Left: map[List]int{}, Holds: rapid.SliceOf(rapid.SampledFrom([]Condition{NeedsRed, BlindTest, Unreviewed})).Draw(t, "holds")}
			for _, list := range []List{Phases, Parts, Charges} {
				p.Left[list] = rapid.IntRange(0, 3).Draw(t, "items")
			}
			// Answers that repeat for ever find the circles that chance would leave.
			answers, turn := rapid.SliceOfN(rapid.IntRange(0, 11), 1, 6).Draw(t, "answers"), 0
			proven := false
			entered, complete := walk(loop, p, func(stage Stage) Ending {
				endings := []Ending{Passed, Passed}
				if stage.Gate.Check != "" {
					endings = append(endings, Failed, Failed)
				}
				if stage.Role != "" && stage.Produces != Repro && loop.Producer(Repro) != "" && slices.Contains(p.Holds, NeedsRed) {
					endings = append(endings, Retest)
				}
				if stage.Role != "" {
					endings = append(endings, Halted)
				}
				ending := endings[answers[turn%len(answers)]%len(endings)]
				if turn++; stage.Produces == Change || stage.Gate.Check == "proof" {
					proven = stage.Gate.Check == "proof" && ending == Passed
				}
				return ending
			})
			if len(entered) == 100 {
				t.Fatalf("it does not end: %v", entered)
			}
			if complete && loop.Producer(Change) != "" && !proven {
				t.Fatalf("it completes with a change that is not proven: %v", entered)
			}
		}))
	}
}

func TestStagesMustFitTogether(t *testing.T) {
	const gate = "gate: {check: proof}"
	for stages, want := range map[string]string{
		"":                                 "at least one stage",
		"{id: end, " + gate + "}":          "its id",
		"{id: a}":                          "a role or a gate",
		"{id: a, role: critic}":            "go together",
		"{id: a, when: x, " + gate + "}":   "no condition",
		"{id: a, each: x, " + gate + "}":   "no list",
		"{id: a, role: a, produces: x}":    "no artifact",
		"{id: a, then: b, " + gate + "}":   `no stage "b"`,
		"{id: a, " + gate + "}, {id: a}":   "its id",
		"{id: a, colour: b, " + gate + "}": "colour",
	} {
		if _, err := Parse("own.yml", []byte("name: own\nstages: ["+stages+"]\n")); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", stages, err, want)
		}
	}
}
