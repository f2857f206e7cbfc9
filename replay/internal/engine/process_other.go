//go:build !linux

package engine

import "os/exec"

// start leaves cores to the JVM's own option: these systems write none unless asked to.
func start(cmd *exec.Cmd) error { return cmd.Start() }
