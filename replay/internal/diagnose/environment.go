package diagnose

import "github.com/replay/replay/replay/internal/crash"

func isBusErrorInJava(c *crash.Crash) bool { return c.Signal == "SIGBUS" && c.InCompiledCode() }

func tellMappedFile(_ *crash.Crash, f *Finding) {
	f.say("A file that the JVM had mapped into memory could no longer be read.")
	f.note("SIGBUS in Java code mostly means that a mapped file shrank or that its disk is full.")
	f.advise("Find what cut or rewrote the file while the JVM ran, and check its disk for space and for errors.")
}

func tellSent(c *crash.Crash, f *Finding) {
	f.sign(c.Signal + " sent by kill")
	f.say("The JVM was killed by a signal that was sent to it.")
	f.note("%s came from a call of kill, not from a fault, so the thread and the frame are chance.", c.Signal)
	f.adviseLog(c)
}
