//go:build !linux

package sandbox

import (
	"errors"
	"syscall"
)

func endWithParent(*syscall.SysProcAttr) {}

func waitForExit(int) {}

func execConfined(orders, []string) error { return errors.ErrUnsupported }
