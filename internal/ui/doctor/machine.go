package doctor

import (
	"context"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/huginn-bot/huginn/internal/engine/datadir"
	"github.com/huginn-bot/huginn/internal/lang/known"
	"github.com/huginn-bot/huginn/internal/model"
	"github.com/huginn-bot/huginn/internal/sandbox"
	"github.com/huginn-bot/huginn/internal/store"
)

func (d *Doctor) database(ctx context.Context) {
	described, err := store.Describe(ctx, d.Settings)
	if err != nil {
		d.failed("database", err)
		return
	}
	d.found("database", OK, described, "")
}

var versionNumber = regexp.MustCompile(`(\d+)\.(\d+)\S*`)

func (d *Doctor) git(ctx context.Context) {
	const remedy = "Install git 2.38 or later (Debian: apt-get install git)."
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	said, err := exec.CommandContext(ctx, "git", "--version").Output()
	version := versionNumber.FindStringSubmatch(string(said))
	if version == nil {
		d.found("git", Failed, fmt.Sprint("git does not tell its version: ", err), remedy)
		return
	}
	major, _ := strconv.Atoi(version[1])
	minor, _ := strconv.Atoi(version[2])
	if major*1000+minor < 2038 {
		d.found("git", Failed, version[0]+" cannot merge without a work tree", remedy)
		return
	}
	d.found("git", OK, version[0], "")
}

func (d *Doctor) sandbox(ctx context.Context) {
	var err error
	d.data, err = datadir.New(ctx, d.Settings)
	switch {
	case err != nil:
		d.found("sandbox", Failed, err.Error(), "Make one of these work, or set HUGINN_SANDBOX_TIER to one that does.")
		return
	case d.data.Tier() == sandbox.None:
		d.found(
			"sandbox",
			Warning,
			"none: a repository's code runs with all your rights",
			"Unset HUGINN_SANDBOX_TIER, and install bubblewrap.",
		)
	case d.data.Tier() == sandbox.Landlock:
		d.found(
			"sandbox",
			Warning,
			"landlock: a repository's code can change the mode and the times of any file that this account owns",
			"Install bubblewrap, unless this account is Huginn's alone and is not root.",
		)
	default:
		d.found("sandbox", OK, d.data.Tier(), "")
	}
	if d.toolchains(ctx) {
		d.codeTools(ctx)
	}
}

// toolchains are tried inside the sandbox, which does not show all of the machine.
func (d *Doctor) toolchains(ctx context.Context) (tried bool) {
	var present, absent, packages []string
	for _, toolchain := range known.Toolchains() {
		if toolchain.Machine.Probe == "" {
			continue
		}
		said, worked, err := d.data.Try(ctx, toolchain.Machine.Probe)
		switch {
		case err != nil:
			d.found("toolchains", Failed, err.Error(), "Set HUGINN_DATA_DIR to a folder that you can write.")
			return false
		case worked:
			present = append(present, toolchain.Name+" "+versionNumber.FindString(said))
		default:
			absent = append(absent, toolchain.Name)
			packages = append(packages, toolchain.Machine.Debian)
		}
	}
	if present != nil {
		d.found("toolchains", OK, strings.Join(present, ", "), "")
	}
	if absent != nil {
		d.found(
			"toolchains",
			Warning,
			"the sandbox has no working "+strings.Join(absent, ", "),
			"If your repositories need them, put them on Huginn's PATH (Debian: apt-get install "+strings.Join(
				packages,
				" ",
			)+").",
		)
	}
	return true
}

// smallWindow holds a task, a few files and their tests, and little more.
const smallWindow = 16_000

func (d *Doctor) models(ctx context.Context) {
	err := d.Settings.CheckModel()
	if err != nil {
		d.failed("model", err)
		return
	}
	client, err := model.New(d.Settings.Model, quiet())
	if err != nil {
		d.found("model", Failed, err.Error(), "Mend the file that model.profiles names.")
		return
	}
	for _, trial := range client.Try(ctx) {
		name := trial.Model + " on " + trial.Host
		worked := fmt.Sprintf(
			"%s called a tool in %v; %s",
			name,
			trial.Took.Round(10*time.Millisecond),
			trial.WindowText(),
		)
		if trial.Identity != "" {
			worked += "; it is " + trial.Identity
		}
		switch {
		case trial.Err != nil:
			d.found("model", Failed, name+": "+trial.Err.Error(), trial.Remedy())
		case trial.Window < smallWindow:
			d.found("model", Warning, worked, "Give it 32,000 or more in its server, and in HUGINN_MODEL_CONTEXT.")
		default:
			d.found("model", OK, worked, "")
		}
	}
}
