//go:build !linux

package engine

// forbidCore leaves it to the JVM's own option: these systems write no core unless asked to.
func forbidCore(int) {}
