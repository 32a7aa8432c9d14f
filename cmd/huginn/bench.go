package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"github.com/huginn-bot/huginn/gitops"
	"github.com/huginn-bot/huginn/internal/engine/catalog"
	"github.com/huginn-bot/huginn/internal/engine/run"
	"github.com/huginn-bot/huginn/internal/learn/bench"
	"github.com/huginn-bot/huginn/internal/text"
)

func (a *app) addBench(root *cobra.Command) {
	command := &cobra.Command{
		Use:     "bench",
		Short:   "Measure a model and a loop on tasks in SWE-bench's format",
		GroupID: "In a clone",
		Args:    cobra.NoArgs,
		Example: `  huginn bench mine tasks.jsonl
  huginn bench run tasks.jsonl --out fix
  huginn bench run tasks.jsonl --out shell --loop shell
  huginn bench compare shell fix`,
		RunE: func(command *cobra.Command, _ []string) error { return command.Help() },
	}
	asJSON := command.PersistentFlags().Bool("json", false, "print JSON")
	command.AddCommand(a.benchMine(asJSON), a.benchRun(asJSON), a.benchGrade(asJSON), benchCompare(asJSON))
	root.AddCommand(command, a.improve())
}

func printText[T fmt.Stringer](result T) { fmt.Println(text.Terminal(result.String())) }

// benchFlags are those that say where and how tasks are worked on. The paths given to open hold answers.
func (a *app) benchFlags(
	command *cobra.Command,
) (open func(ctx context.Context, hidden ...string) (*bench.Bench, error)) {
	from := command.Flags().
		String("from", "", "the repository's path or URL, which may hold {owner} and {name} (default this clone)")
	parallel := command.Flags().Uint8("parallel", 1, "how many to work on at once")
	timeout := command.Flags().
		Duration("test-timeout", 0, "the limit for one run of the hidden tests (default proof.suite_timeout)")
	return func(ctx context.Context, hidden ...string) (*bench.Bench, error) {
		if *parallel == 0 || *timeout < 0 {
			return nil, errors.New("--parallel must be 1 or more, and --test-timeout cannot be negative")
		}
		if *from == "" {
			clone, err := gitops.FindClone(ctx, ".")
			if err != nil {
				return nil, errors.New("this is no clone; go to the repository's, or name it with --from")
			}
			*from = clone.Dir
		}
		var mu sync.Mutex
		return bench.New(ctx, bench.Options{
			Settings:    a.settings,
			Masker:      a.masker,
			Log:         a.log,
			From:        *from,
			Hidden:      hidden,
			Parallel:    int(*parallel),
			TestTimeout: *timeout,
			Say: func(format string, args ...any) {
				mu.Lock()
				defer mu.Unlock()
				fmt.Fprintln(os.Stderr, text.Terminal(a.masker.Mask(fmt.Sprintf(format, args...))))
			},
		})
	}
}

// workbench is a bench with its tasks, and the folder for their results.
type workbench struct {
	*bench.Bench
	tasks []bench.Task
	out   string
}

// taskFlags are benchFlags for the commands that read tasks and keep results.
func (a *app) taskFlags(command *cobra.Command) (open func(ctx context.Context, file string) (workbench, error)) {
	out := command.Flags().String("out", "", "the folder for the results; one that holds some is gone on with")
	only := command.Flags().StringSlice("only", nil, "the ids of the tasks to do (default all)")
	openBench := a.benchFlags(command)
	return func(ctx context.Context, file string) (w workbench, err error) {
		w.out = *out
		if w.out == "" {
			return w, errors.New("name a folder for the results with --out")
		}
		w.tasks, err = bench.ReadTasks(file, *only...)
		if err != nil {
			return w, err
		} else if len(w.tasks) == 0 {
			return w, fmt.Errorf("%s holds no task; `huginn bench mine` makes some", file)
		}
		err = os.MkdirAll(w.out, 0o700)
		if err == nil { // only what exists can be hidden
			w.Bench, err = openBench(ctx, file, w.out)
		}
		return w, err
	}
}

// benchSetup pins a loop, which may be this clone's own.
func (a *app) benchSetup(ctx context.Context, name string) (bench.Setup, error) {
	var loops catalog.Catalog
	clone, err := gitops.FindClone(ctx, ".")
	if err == nil {
		loops = catalog.In(os.DirFS(clone.Dir))
	}
	return bench.NewSetup(a.settings, loops, name)
}

func summarized(results []bench.Result, asJSON bool) error {
	summary := bench.Summarize(results)
	return answered(summary, asJSON, printText, len(summary.Unfinished) == 0)
}

func (a *app) benchRun(asJSON *bool) *cobra.Command {
	command := &cobra.Command{
		Use: "run TASKS --out DIR", Short: "Attempt tasks, write predictions and grade them", Args: cobra.ExactArgs(1),
		Example: `  huginn bench run tasks.jsonl --out fix --parallel 4
  huginn bench run verified.jsonl --out fix --from 'clones/{owner}/{name}' --no-grade`,
	}
	loop := command.Flags().String("loop", "fix", "the loop to measure; shell is the baseline")
	tuning := command.Flags().
		String("tuning", "{}", `a candidate as "huginn improve" prints it, such as '{"max_steps": 160}'`)
	noGrade, open := command.Flags().Bool("no-grade", false, "only write predictions"), a.taskFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		setup, err := a.benchSetup(command.Context(), *loop)
		if err != nil {
			return err
		}
		setup.Tuning, err = run.ParseTuning(*tuning)
		if err != nil {
			return err
		}
		w, err := open(command.Context(), args[0])
		if err != nil {
			return err
		}
		work := w.Run
		if *noGrade {
			work = w.Predict
		}
		results, err := work(command.Context(), w.out, setup, w.tasks)
		if err != nil {
			return err
		}
		w.Say("The predictions are in %s/predictions.jsonl.", strings.TrimSuffix(w.out, "/"))
		return summarized(results, *asJSON)
	}
	return command
}

func (a *app) benchGrade(asJSON *bool) *cobra.Command {
	command := &cobra.Command{
		Use:   "grade TASKS PREDICTIONS --out DIR",
		Short: "Grade anyone's predictions, with no model",
		Args:  cobra.ExactArgs(2),
		Long:  "Grade anyone's predictions by the tasks' hidden tests. In place of a file, gold stands for the real patches and empty for none.",
		Example: `  huginn bench grade tasks.jsonl gold --out gold
  huginn bench grade tasks.jsonl theirs.jsonl --out theirs`,
	}
	open := a.taskFlags(command)
	command.RunE = func(command *cobra.Command, args []string) error {
		w, err := open(command.Context(), args[0])
		if err != nil {
			return err
		}
		predictions, err := bench.ReadPredictions(args[1], w.tasks)
		if err != nil {
			return err
		}
		results, err := w.Grade(command.Context(), w.out, w.tasks, predictions)
		if err != nil {
			return err
		}
		return summarized(results, *asJSON)
	}
	return command
}

func (a *app) benchMine(asJSON *bool) *cobra.Command {
	command := &cobra.Command{
		Use:     "mine TASKS",
		Short:   "Make tasks of the commits that take tests from red to green",
		Args:    cobra.ExactArgs(1),
		Example: `  huginn bench mine tasks.jsonl --commits 500 --parallel 4`,
	}
	var seam bench.Seam
	command.Flags().
		StringVar(&seam.Repo, "repo", "", "the repository's owner/name (default that of the clone's origin)")
	command.Flags().IntVar(&seam.Commits, "commits", 100, "how many commits to look at, newest first")
	command.Flags().IntVar(&seam.MaxLines, "max-lines", 500, "pass over fixes that change more lines, tests aside")
	head, open := command.Flags().String("head", "HEAD", "the newest commit to look at"), a.benchFlags(command)
	command.Flag("from").Usage = "the clone's path (default this clone)"
	command.RunE = func(command *cobra.Command, args []string) error {
		if seam.Commits < 1 || seam.MaxLines < 1 {
			return errors.New("--commits and --max-lines must be 1 or more")
		}
		b, err := open(command.Context())
		if err != nil {
			return err
		}
		clone := gitops.Clone{Dir: b.From}
		seam.Tip, err = clone.Resolve(command.Context(), *head)
		if err != nil {
			return err
		}
		if seam.Repo == "" {
			seam.Repo = bench.NameOf(command.Context(), clone)
		}
		yield, err := b.Mine(command.Context(), args[0], seam)
		if err != nil {
			return err
		}
		return answered(yield, *asJSON, printText, true)
	}
	return command
}

func benchCompare(asJSON *bool) *cobra.Command {
	return &cobra.Command{
		Use:     "compare A B",
		Short:   "Pair two results, with McNemar's test",
		Args:    cobra.ExactArgs(2),
		Long:    "Pair two results task by task, with McNemar's test. Each is a folder of results, its results.jsonl, or a report of SWE-bench's harness.",
		Example: `  huginn bench compare shell fix`,
		RunE: func(_ *cobra.Command, args []string) error {
			first, err := bench.ReadResults(args[0])
			second, otherErr := bench.ReadResults(args[1])
			err = errors.Join(err, otherErr)
			if err != nil {
				return err
			}
			comparison, err := bench.Compare(first, second)
			if err != nil {
				return err
			}
			return answered(comparison, *asJSON, printText, true)
		},
	}
}
