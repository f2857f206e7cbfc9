package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/replay/replay/replay/internal/crash"
)

// Here are the rules for the JVM's own code, and for the options that take its safeguards away.

func inVM(c *crash.Crash) bool { return c.Failure != nil || c.Culprit().Kind != 0 }

func tellVM(c *crash.Crash, f *Finding) {
	culprit := c.Culprit()
	n, surfacedOutside := nativeFaultOf(c)
	if surfacedOutside {
		culprit = n.caller
		n.signAbort(c, f)
	}
	f.say("The JVM crashed in its own code, outside the JIT compiler.")
	switch {
	case failedWith(c, ", aborting") && failedWith(c, "Saw "):
		f.say("The JVM stopped at an exception, as -XX:AbortVMOnException told it to.")
		f.advise("Nothing is wrong with the JVM. The Java frames, which --all lists, say where it was thrown.")
		return
	case hasFrame(c, maxServiceDepth, isSampler):
		f.note("It was sampling a thread's stack for a profiler or for the flight recorder.")
		f.advise("Run without the profiler, or turn off the recorder's jdk.ExecutionSample event.")
	case c.Failure != nil:
		f.note("One of the VM's own checks failed, on a thread that was compiling nothing.")
	case culprit.Kind == crash.Interpreted:
		f.note("The fault is in the interpreter, which was running %s. It likely met a damaged object.", culprit.Method)
	case culprit.IsNativeWrapper():
		f.note("The fault is in the glue around the native method %s, which likely returned a bad reference.",
			culprit.Method)
	case culprit.Kind != crash.VM:
		f.note("The fault is in glue code that the VM generates for itself.")
	default:
		f.note("The fault is in the JVM's library, on a thread that was compiling nothing.")
	}
	if surfacedOutside {
		f.note("The fault is in %s, but it was the VM that had called it.",
			cmp.Or(n.at.Library, "code outside any library"))
	}
	if c.Starting {
		f.note("The JVM was still starting, so no code of the application had run.")
		f.advise("See whether `java -version` crashes with no options. If it does, the JDK's files are likely " +
			"damaged: install it again. If not, add the options back one at a time.")
	} else {
		f.note("The VM can be the victim of damage done earlier by native code, Unsafe or faulty hardware.")
		f.adviseSuspects(c)
	}
	f.adviseSearch(c)
	f.adviseUpdate(c)
	f.adviseHardware()
	f.adviseCore(c)
}

func isSampler(f crash.Frame) bool {
	return f.Kind == crash.VM && containsAny(f.Symbol, "top_frame_for_profiling", "JfrThreadSampl", "JfrGetCallTrace")
}

// adviseSuspects is for damage whose author is not on the stack.
func (f *Finding) adviseSuspects(c *crash.Crash) {
	hasLibraries := f.noteSuspects(c)
	// An IDE adds these to every run.
	isIdle := func(agent string) bool { return agent == "idea_rt.jar" || agent == "jdwp" }
	if agents := slices.DeleteFunc(c.Launch.Agents(), isIdle); len(agents) > 0 {
		f.advise("Run without " + english.OxfordWordSeries(agents, "and") + ", to rule out what an agent changes.")
	}
	// A core's list is never empty, but it is whole only where the rule fired before the core was packed.
	if listed := c.Process == nil && jdkFolder(c) != ""; listed && !hasLibraries {
		f.note("The application had loaded no native library of its own, so JNI is an unlikely cause.")
		return
	}
	f.advise("Rule out native code with this JVM option.", "-Xcheck:jni")
}

func (f *Finding) adviseHardware() {
	f.advise("If this machine's crashes differ from one to the next, test its memory.")
}

// ranWritableCode knows Apple silicon's refusal to run generated code on a thread that may also write it.
func ranWritableCode(c *crash.Crash) bool {
	return c.JVM.Platform == "bsd-aarch64" && c.Signal == "SIGBUS" && c.Frame.Kind != crash.Native &&
		c.Siginfo.Address != nil && *c.Siginfo.Address == c.PC
}

func tellWritableCode(c *crash.Crash, f *Finding) {
	f.say("The JVM ran its own generated code on a thread that it had left able to write it, which macOS forbids.")
	f.note("That is a bug in the JDK. Its early updates for Apple silicon had several of the kind.")
	f.adviseUpdate(c)
}

func inCollector(c *crash.Crash) bool {
	t := c.Thread
	onItsThread := startsWithAny(t.Kind, "GCTaskThread", "ConcurrentGCThread") ||
		startsWithAny(t.Name, "GC Thread", "G1 ", "ZWorker", "XWorker", "ZDriver", "Shenandoah", "ParGC")
	return inVM(c) && (onItsThread || t.Kind != "JavaThread" && hasFrame(c, len(c.NativeStack), isCollector))
}

func isCollector(f crash.Frame) bool {
	name := f.Function()
	return f.Kind == crash.VM && !containsAny(name, "BarrierSet", "::print") &&
		(startsWithAny(name, "G1", "PSPromotion",
			"PSScavenge", "PSParallelCompact", "PSMarkSweep", "ParCompaction", "ParScan", "ParNew", "CMS", "MarkSweep",
			"DefNew", "SerialFullGC", "GenCollectedHeap", "OopOopIterate", "ZMark", "ZRelocate", "ShenandoahMark",
			"ShenandoahConcurrent", "VM_G1", "VM_ParallelGC", "VM_GenCollect", "VM_Serial", "VM_GC_") ||
			containsAny(name, "::oop_push_contents", "::oop_follow_contents", "::oop_oop_iterate"))
}

func tellCollector(c *crash.Crash, f *Finding) {
	f.say("The garbage collector crashed, likely on a Java heap that something had damaged before.")
	f.note("The collector follows every reference, so it is the first to meet a bad one. Native code, Unsafe, " +
		"wrongly compiled code and faulty RAM can each leave one; a bug in the collector itself is rarer.")
	f.adviseSuspects(c)
	f.adviseSearch(c)
	f.adviseUpdate(c)
	if !strings.Contains(c.Launch.Options, "-XX:+VerifyBeforeGC") {
		f.advise("To catch the damage sooner, check the heap at each collection, which is slow. "+
			"If it shows before a collection, the collector is not to blame.",
			"-XX:+UnlockDiagnosticVMOptions -XX:+VerifyBeforeGC -XX:+VerifyAfterGC")
	}
	f.adviseHardware()
	f.adviseCore(c)
}

func verificationOption(c *crash.Crash) string {
	return c.Launch.Option("-Xverify:none", "-noverify", "-XX:-BytecodeVerificationRemote")
}

func tellBadBytecode(c *crash.Crash, f *Finding) {
	method := cmp.Or(c.Culprit().Method, "a method")
	f.say("The interpreter halted in %s, likely on bytecode that is not valid.", method)
	f.note("No compiler had a part in it. The verifier would have refused such a class.")
	if option := verificationOption(c); option != "" {
		f.advise("Remove " + option + ". The JVM will then name the class and its fault in a VerifyError.")
	} else {
		f.advise("Verify every class, so that the JVM names the bad one in a VerifyError.", "-Xverify:all")
	}
	f.advise("Update whatever made or changed that class: a compiler, an obfuscator or an agent.")
}

// parsesUnverified knows the parts of the compilers that first meet the bytecode, and trust it.
func parsesUnverified(c *crash.Crash) bool {
	return skipsVerification(c) && inCompiler(c) && hasFrame(c, 2, func(f crash.Frame) bool {
		return startsWithAny(f.Function(), "GraphBuilder::", "Canonicalizer::", "ValueStack::", "BlockListBuilder::",
			"ciTypeFlow::", "GenerateOopMap::", "MethodLiveness::")
	})
}

func tellUnverified(c *crash.Crash, f *Finding) {
	option := verificationOption(c)
	f.say("The %s crashed as it read %s, likely on bytecode that is not valid.",
		compilerName(f.of.Compiler), cmp.Or(f.of.Method, "a method"))
	f.note("Verification is off (%s), and a compiler takes it that the verifier has passed each method.", option)
	f.advise("Run without " + option + ". If a VerifyError comes instead, mend that class. " +
		"If the crash stays, it is a bug in the JVM.")
	f.adviseWorkaround(c)
}

func skipsVerification(c *crash.Crash) bool { return verificationOption(c) != "" }

func tellVerification(c *crash.Crash, f *Finding) {
	option := verificationOption(c)
	f.say("Verification is off (%s), so bytecode that is not valid can crash any part of the JVM.", option)
	f.advise("Run without " + option + " once, and see whether a VerifyError comes instead.")
}

// patchOption returns the name of an option that replaces classes of the JDK, without its paths.
func patchOption(c *crash.Crash) string {
	for _, name := range []string{"-Xbootclasspath:", "-Xbootclasspath/p:", "--patch-module=java.base"} {
		if c.Launch.Option(name) != "" {
			return strings.TrimSuffix(name, ":")
		}
	}
	return ""
}

func isPatched(c *crash.Crash) bool { return patchOption(c) != "" }

func tellPatched(c *crash.Crash, f *Finding) {
	f.say("%s replaces classes of the JDK, which the JVM trusts to be those that it was built with.", patchOption(c))
	f.advise("Run without " + patchOption(c) + ", or with classes that are made for this very JDK.")
}

func hasForeignBootClasses(c *crash.Crash) bool {
	return failedWith(c, "Invalid layout of") ||
		isPatched(c) && c.Starting && inVM(c) && (!inLibrary(c) || isNowhere(c))
}

func tellBootClasses(c *crash.Crash, f *Finding) {
	f.say("The JVM could not start, likely because its core classes are not those of its own JDK.")
	if option := patchOption(c); option != "" {
		f.note("%s replaces them.", option)
		f.advise("Remove " + option + ". An IDE adds it when a project has Android's library on its boot class path: " +
			"take that out of the run configuration.")
		return
	}
	f.advise("Remove any option that changes the boot class path. If there is none, install the JDK again.")
}
