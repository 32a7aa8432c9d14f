package sandbox

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"syscall"

	seccomp "github.com/elastic/go-seccomp-bpf"
	"github.com/landlock-lsm/go-landlock/landlock"
	"golang.org/x/sys/unix"
)

// endWithParent has a process signalled when the thread that started it ends.
func endWithParent(attributes *syscall.SysProcAttr) { attributes.Pdeathsig = syscall.SIGTERM }

// waitForExit leaves the process unreaped, so that its id cannot pass to another.
func waitForExit(pid int) {
	for errors.Is(unix.Waitid(unix.P_PID, pid, nil, unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
	}
}

// execConfined gives up all that a command must not have, and becomes that command.
func execConfined(o orders, args []string) error {
	runtime.LockOSThread()
	var rules []landlock.Rule
	if o.Port != 0 {
		rules = append(rules, landlock.ConnectTCP(uint16(o.Port)))
	}
	allow := func(paths []string, dirs, files func(...string) landlock.FSRule) {
		for _, path := range paths {
			info, err := os.Stat(path)
			if err == nil && info.IsDir() {
				rules = append(rules, dirs(path))
			} else if err == nil {
				rules = append(rules, files(path))
			}
		}
	}
	allow(o.Read, landlock.RODirs, landlock.ROFiles)
	allow(
		o.Write,
		func(paths ...string) landlock.FSRule { return landlock.RWDirs(paths...).WithRefer() },
		landlock.RWFiles,
	)
	// Version 6 is the first that keeps signals within the sandbox.
	err := landlock.V6.Restrict(rules...)
	if err != nil {
		return err
	}
	var none [2]unix.CapUserData
	err = unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0])
	if err != nil {
		return fmt.Errorf("drop capabilities: %w", err)
	}
	// With no new privileges, not even root gets its capabilities back from an exec.
	err = seccomp.LoadFilter(seccomp.Filter{NoNewPrivs: true, Policy: systemCalls(o.Port != 0)})
	if err != nil {
		return fmt.Errorf("filter system calls: %w", err)
	}
	return syscall.Exec(args[0], args, os.Environ())
}

// systemCalls closes what Landlock leaves open: every socket, unless it is TCP to the proxy, and ways out of the
// process group.
func systemCalls(tcp bool) seccomp.Policy {
	when := func(name string, argument uint32, operation seccomp.Operation, value uint64) seccomp.NameWithConditions {
		return seccomp.NameWithConditions{
			Name:       name,
			Conditions: seccomp.ArgumentConditions{{Argument: argument, Operation: operation, Value: value}},
		}
	}
	refused := seccomp.SyscallGroup{
		Action: seccomp.ActionErrno,
		Names: []string{
			"ptrace",
			"process_vm_readv",
			"process_vm_writev",
			"io_uring_setup",
			"keyctl",
			"add_key",
			"request_key",
			"bpf",
			"perf_event_open",
			"mount",
			"unshare",
			"setns",
			"listen",
			"setsid",
			"setpgid",
			"shmget",
			"shmat",
			"shmctl",
			"msgget",
			"msgsnd",
			"msgrcv",
			"msgctl",
			"semget",
			"semop",
			"semtimedop",
			"semctl",
		},
		NamesWithCondtions: []seccomp.NameWithConditions{
			// A datagram socket can send to any address, also as one of a pair. SOCK_SEQPACKET and SOCK_STREAM lack
			// this bit.
			when("socketpair", 1, seccomp.BitsSet, unix.SOCK_DGRAM),
			// Huginn runs as the same user, so its limits could be lowered.
			when("prlimit64", 0, seccomp.NotEqual, 0),
		},
	}
	if tcp {
		refused.NamesWithCondtions = append(
			refused.NamesWithCondtions,
			when("socket", 0, seccomp.NotEqual, unix.AF_INET),
			when("socket", 1, seccomp.BitsSet, unix.SOCK_DGRAM|4),
			when("socket", 2, seccomp.GreaterThan, unix.IPPROTO_TCP),
			when("sendto", 3, seccomp.BitsSet, unix.MSG_FASTOPEN),
			when("sendmsg", 2, seccomp.BitsSet, unix.MSG_FASTOPEN),
			when("sendmmsg", 3, seccomp.BitsSet, unix.MSG_FASTOPEN),
		)
	} else {
		refused.Names = append(refused.Names, "socket")
	}
	return seccomp.Policy{DefaultAction: seccomp.ActionAllow, Syscalls: []seccomp.SyscallGroup{refused}}
}
