package setup

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/huginn-bot/huginn/internal/lang"
)

// toolManager installs the toolchains that the machine lacks.
const toolManager = "micromamba"

// toolsDir is where, among the dependencies, it puts them.
const toolsDir = "tools"

// channel is the only one that it uses.
const channel = "conda-forge"

// toolRegistries allows the address at which the machine's manager finds the channel.
func toolRegistries(ctx context.Context, r lang.Registries) {
	var info struct{ Channels []string }
	// This command takes no flags for channels.
	said := lang.Ask(ctx, "env", "CONDA_CHANNELS="+channel, toolManager, "info", "--json", "--no-rc")
	_ = json.Unmarshal([]byte(said), &info) // the manager may be missing
	for _, address := range info.Channels {
		parsed, err := url.Parse(address)
		if err == nil && parsed.User == nil {
			r.Add(address, "")
		}
	}
}

// provideTools makes each tool that the project needs one that it accepts, or says why that failed.
func (s *session) provideTools(ctx context.Context) error {
	all := s.deps.recipe.needs()
	var done []string
	for _, first := range all {
		if slices.Contains(done, folderOf(first.Tool)) {
			continue
		}
		done = append(done, folderOf(first.Tool))
		needs := slices.DeleteFunc(slices.Clone(all), func(need lang.Need) bool {
			return folderOf(need.Tool) != folderOf(first.Tool)
		})
		err := s.provide(ctx, first.Tool, needs)
		if err != nil {
			return err
		}
	}
	return nil
}

// folderOf is where a tool is installed, as shell text.
func folderOf(tool lang.Tool) string {
	return "$HUGINN_DEPS/" + toolsDir + "/" + cmp.Or(tool.Beside, tool.Package)
}

func (s *session) provide(ctx context.Context, tool lang.Tool, needs []lang.Need) error {
	present, err := s.version(ctx, tool)
	if err != nil {
		return err
	}
	wanted := choose(tool, needs, present)
	if len(wanted.specs) == 0 {
		return nil
	}
	why := toolManager + " is not on this machine, so no other could be installed"
	if s.sandbox.Has(toolManager) {
		why = "conda-forge has no such version that could be installed"
		installed, err := s.installTool(ctx, tool, wanted.specs)
		if installed || err != nil {
			return err
		}
	}
	asked := strings.TrimSpace(tool.Package + " " + wanted.unmet.Accepts)
	if present == nil {
		s.note("%s needs %s, which is not installed: %s.", wanted.unmet.Source, asked, why)
	} else {
		s.note("%s needs %s, but %s was used: %s.", wanted.unmet.Source, asked, present.Original(), why)
	}
	return nil
}

var versionNumber = regexp.MustCompile(`\d+(\.\d+){0,2}`)

// version is nil for a tool that does not run. It is asked outside the checkout, where no version manager reads a pin.
func (s *session) version(ctx context.Context, tool lang.Tool) (*semver.Version, error) {
	said, worked, err := s.shell(ctx, ".", `cd "$TMPDIR" && `+tool.Ask, s.network)
	version, unreadable := semver.NewVersion(versionNumber.FindString(said))
	if err != nil || !worked || unreadable != nil {
		return nil, err
	}
	return version, nil
}

// installLine leaves alone a tool that an earlier set-up has lent, if it is the same and was installed for this path.
func installLine(tool lang.Tool, spec string) string {
	const script = `prefix="%s"; wanted="$prefix "%s
[ "$(cat "$prefix/installed-as" 2>/dev/null)" != "$wanted" ] || exit 0
rm -rf "$prefix"
%s --root-prefix "$TMPDIR/mamba" ${SSL_CERT_FILE:+--ssl-verify "$SSL_CERT_FILE"} --prefix "$prefix" %s &&
printf %%s "$wanted" >"$prefix/installed-as"`
	words := []string{toolManager, "create", "--yes", "--quiet", "--no-rc", "--always-copy"}
	words = append(words, "--override-channels", "--channel", channel)
	if tool.Alone {
		words = append(words, "--no-deps")
	}
	packages := lang.Quote(append([]string{spec}, tool.With...)...)
	return fmt.Sprintf(script, folderOf(tool), lang.Quote(spec), lang.Quote(words...), packages)
}

func (s *session) installTool(ctx context.Context, tool lang.Tool, specs []string) (installed bool, err error) {
	prefix := folderOf(tool)
	for _, spec := range specs {
		s.progress("install " + spec + " from conda-forge")
		_, installed, err = s.shell(ctx, ".", installLine(tool, spec), s.network)
		if err != nil {
			return false, err
		} else if !installed {
			continue
		}
		if tool.Beside == "" {
			s.deps.Path = append(s.deps.Path, prefix+"/bin")
		}
		for _, variable := range tool.Env {
			s.deps.Env = append(s.deps.Env, strings.ReplaceAll(variable, "$PREFIX", prefix))
		}
		return true, s.reopen()
	}
	return false, nil
}

// choice is what to install of a tool. Without specs, the machine's will do.
type choice struct {
	specs []string
	// unmet is the first need that the machine's version does not meet.
	unmet lang.Need
}

// choose takes the needs in their order, and passes over one that no version can meet together with those before it.
func choose(tool lang.Tool, needs []lang.Need, present *semver.Version) (c choice) {
	const maxTries = 3
	lines, presentFits := releaseLines(tool, present), present != nil
	constrained := false
	for _, need := range needs {
		if present == nil && c.unmet.Source == "" {
			c.unmet = need
		}
		accepts, err := semver.NewConstraint(need.Accepts)
		if need.Accepts == "" || err != nil {
			continue
		}
		fitting := slices.DeleteFunc(
			slices.Clone(lines),
			func(line string) bool { return !accepts.Check(latestOf(line)) },
		)
		stillFits := presentFits && accepts.Check(present)
		if len(fitting) == 0 && !stillFits && need.Prefer == "" {
			continue
		}
		if presentFits && !stillFits {
			c.unmet = need
		}
		lines, presentFits, constrained = fitting, stillFits, true
	}
	if presentFits {
		return choice{}
	}
	for _, need := range needs {
		if need.Prefer != "" && len(c.specs) == 0 {
			c.specs = append(c.specs, tool.Package+"="+need.Prefer)
		}
	}
	if !constrained {
		c.specs = append(c.specs, tool.Package)
		return c
	}
	if present == nil && len(lines) > maxTries { // the range is open, and nothing tells which lines have been released
		c.specs = append(c.specs, tool.Package+"="+lines[0], tool.Package+">="+lines[0])
		return c
	}
	for _, line := range lines[:min(len(lines), maxTries)] {
		c.specs = append(c.specs, tool.Package+"="+line)
	}
	return c
}

// releaseLines lists those that there may be: first the machine's and the later ones, then the earlier ones, nearest
// first.
func releaseLines(tool lang.Tool, present *semver.Version) []string {
	const majors, minors = 60, 150
	var all []string
	for major := 0; major < majors; major += max(tool.Step, 1) {
		for minor := 0; minor < minors && tool.Series > 1; minor++ {
			all = append(all, fmt.Sprintf("%d.%d", major, minor))
		}
		if tool.Series <= 1 {
			all = append(all, fmt.Sprint(major))
		}
	}
	if present == nil {
		return all
	}
	own := slices.IndexFunc(all, func(line string) bool { return !latestOf(line).LessThan(present) })
	if own < 0 {
		own = len(all)
	}
	earlier := slices.Clone(all[:own])
	slices.Reverse(earlier)
	return append(all[own:], earlier...)
}

// latestOf is later than any release of a line.
func latestOf(line string) *semver.Version {
	return semver.MustParse(line + strings.Repeat(".999", 2-strings.Count(line, ".")))
}
