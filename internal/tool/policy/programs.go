package policy

import (
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/huginn-bot/huginn/internal/lang"
	"github.com/huginn-bot/huginn/internal/lang/known"
)

// general is the part of the policy that belongs to no language.
var general = lang.CommandPolicy{
	Safe: append(
		strings.Fields(`basename cat cd cmp comm cut diff dirname du echo false find grep head ls nl od printf pwd
			realpath rg seq sleep sort stat tail test [ tr true wc which`),
		"git blame", "git diff", "git grep", "git log", "git ls-files", "git rev-parse", "git show", "git status",
		"make test",
	),
	UnsafeFlags: map[string][]string{
		"find":   {"-delete", "-fprint", "-fls"},
		"git":    {"--output", "--ext-diff", "-O", "--open"},
		"printf": {"-v"},
		"rg":     {"--pre", "--hostname-bin"},
		"sort":   {"-o", "--o", "--compress"},
	},
	HarmlessVariables: []string{"CI", "LANG", "LC_ALL", "NO_COLOR", "TZ"},
}

// rules joins the general policy with that of each language.
var rules = sync.OnceValue(func() lang.CommandPolicy {
	all := general
	all.UnsafeFlags = maps.Clone(general.UnsafeFlags)
	for _, language := range known.Languages() {
		all.Safe = slices.Concat(all.Safe, language.Policy.Safe)
		all.HarmlessVariables = slices.Concat(all.HarmlessVariables, language.Policy.HarmlessVariables)
		for program, flags := range language.Policy.UnsafeFlags {
			all.UnsafeFlags[program] = slices.Concat(all.UnsafeFlags[program], flags)
		}
	}
	return all
})

var (
	systemFolders = strings.Split(",*,bin,boot,dev,etc,lib,lib64,proc,sbin,sys,usr", ",")

	// wrappers run another command. Each is listed with its flags that take a value.
	wrappers = map[string][]string{
		"env": {
			"-u",
			"-C",
		},
		"xargs":   {"-n", "-I", "-P", "-d", "-L", "-s", "-E", "-a"},
		"timeout": {"-s", "-k"},
		"nice":    {"-n"},
		"nohup":   nil,
		"time":    nil,
		"command": nil,
		"exec":    nil,
		"builtin": nil,
		"stdbuf":  nil,
		"setsid":  nil,
	}

	shells  = strings.Fields("sh bash dash zsh ksh")
	machine = strings.Fields(
		"sudo su doas mount umount chroot nsenter unshare mkfs shutdown reboot halt poweroff systemctl crontab insmod modprobe docker podman",
	)
	remote   = strings.Fields("ssh scp sftp telnet ftp")
	fetchers = strings.Fields("curl wget nc ncat")
	writers  = strings.Fields("rm rmdir shred truncate chmod chown tee mv dd find")
)

// call judges one program and its arguments.
func (r *reader) call(words []string, depth int) {
	if len(words) == 0 {
		return
	}
	program, args := path.Base(words[0]), words[1:]
	if listed(words, r.allowed) {
		r.dangers(program, args)
		return
	} else if strings.Contains(words[0], "/") {
		r.find(Unknown, "%s is not a known program", words[0])
	}
	_, wraps := wrappers[program]
	switch {
	case program == computed || depth > maxDepth:
		r.find(Unknown, "the program to run is computed")
	case wraps:
		r.call(r.unwrap(program, args), depth+1)
	case program == "eval":
		r.inline(strings.Join(args, " "), depth)
	case slices.Contains(shells, program) && len(args) > 1 && strings.HasPrefix(args[0], "-") && strings.HasSuffix(args[0], "c"):
		r.inline(args[1], depth)
	default:
		r.dangers(program, args)
		r.plain(program, args, depth)
	}
}

func (r *reader) inline(script string, depth int) {
	if strings.Contains(script, computed) {
		r.find(Unknown, "the command to run is computed")
		return
	}
	r.script(script, depth+1)
}

func (r *reader) unwrap(program string, args []string) []string {
	for len(args) > 0 {
		name, _, assigns := strings.Cut(args[0], "=")
		switch {
		case program == "env" && (strings.HasPrefix(args[0], "-S") || strings.HasPrefix(args[0], "--s")):
			r.find(Unknown, "the command to run is computed")
		case slices.Contains(wrappers[program], args[0]) && len(args) > 1:
			args = args[1:]
		case strings.HasPrefix(args[0], "-"):
		case program == "env" && assigns:
			r.variable(name)
		case program == "timeout":
			return args[1:]
		case program == "xargs":
			return append(slices.Clone(args), computed)
		default:
			return args
		}
		args = args[1:]
	}
	return nil
}

func (r *reader) dangers(program string, args []string) {
	family, _, _ := strings.Cut(program, ".")
	switch {
	case slices.Contains(machine, family):
		r.find(Dangerous, "%s acts on the machine, and your work is in the repository", program)
	case slices.Contains(remote, program), slices.Contains(fetchers, program) && slices.ContainsFunc(args, isRemote):
		r.find(Dangerous, "%s is for other machines, and the sandbox has no network", program)
	case program == "git" && slices.Contains([]string{"push", "commit", "credential"}, gitVerb(args)):
		r.find(Dangerous, "the harness commits and pushes: leave your changes in the work tree")
	case slices.Contains(writers, program) && (program != "find" || slices.Contains(args, "-delete")):
		for _, arg := range args {
			target := strings.TrimPrefix(arg, "of=")
			if outside(target) && target != "/dev/null" && !strings.HasPrefix(target, "/dev/std") {
				r.find(Dangerous, "%s would change %s, outside the repository", program, target)
			}
		}
	}
}

// isRemote tells an address on another machine from that of a service beside the tests.
func isRemote(arg string) bool {
	_, rest, found := strings.Cut(arg, "://")
	host, _, _ := strings.Cut(strings.ReplaceAll(rest, "/", ":"), ":")
	return found && !slices.Contains([]string{"localhost", "127.0.0.1", "[", ""}, host)
}

func gitVerb(args []string) string {
	for i := 0; i < len(args); i++ {
		if args[i] == "-c" || args[i] == "-C" {
			i++
		} else if !strings.HasPrefix(args[i], "-") {
			return args[i]
		}
	}
	return ""
}

func (r *reader) plain(program string, args []string, depth int) {
	words := append([]string{program}, args...)
	if !listed(words, rules().Safe) {
		r.find(
			Unknown,
			"%s is not a known command",
			strings.ReplaceAll(strings.Join(words[:min(len(words), 2)], " "), computed, "…"),
		)
	}
	for i, arg := range args {
		flags := rules().UnsafeFlags[program]
		switch {
		case program == "find" && slices.Contains([]string{"-exec", "-execdir", "-ok", "-okdir"}, arg):
			inner := args[i+1:]
			end := slices.IndexFunc(inner, func(word string) bool { return word == ";" || word == "+" })
			if end >= 0 {
				inner = inner[:end]
			}
			r.call(inner, depth+1)
		case flags != nil && arg == computed:
			r.find(Unknown, "an argument of %s is computed", program)
		case slices.ContainsFunc(flags, func(flag string) bool { return strings.HasPrefix(arg, flag) || inCluster(arg, flag) }):
			r.find(Unknown, "%s %s does more than read", program, arg)
		}
	}
}

// inCluster finds -o in -ro.
func inCluster(arg, flag string) bool {
	return len(flag) == 2 && strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") &&
		strings.Contains(arg, flag[1:])
}

func listed(words, list []string) bool {
	return slices.ContainsFunc(list, func(entry string) bool {
		first := strings.Fields(entry)
		return len(first) > 0 && len(first) <= len(words) && slices.Equal(first, words[:len(first)])
	})
}
