package diagnose

import "github.com/replay/replay/replay/internal/crash"

func hasInstruction(c *crash.Crash) bool {
	return c.Instruction != nil && c.Instruction.Access != "" && c.Instruction.Access != crash.Computing
}

// isImpossible leaves out generated code, which the JVM may have patched between the fault and its log.
func isImpossible(c *crash.Crash) bool {
	return c.Instruction != nil && c.Instruction.Access == crash.Computing && c.Siginfo.Code == "SI_KERNEL" &&
		c.Frame.Symbol != "" && c.Frame.Library != "" && !c.StackOverflow
}

func tellImpossible(c *crash.Crash, f *Finding) {
	f.sign(c.Signal + " at an instruction that cannot fault")
	f.say("The processor, the hypervisor or the kernel is likely at fault.")
	f.note("The signal came at %s, which touches no memory and cannot fault.", c.Instruction.Text)
	f.advise("Run the work on another machine to confirm. Then update this one's firmware, kernel and hypervisor, " +
		"undo any overclocking, and test its memory.")
}

func tellInstruction(c *crash.Crash, f *Finding) {
	switch in := c.Instruction; in.Access {
	case crash.Trapping:
		f.say("The instruction %s is a deliberate trap: the code found itself where it should never be.", in.Text)
	case crash.Dividing:
		f.say("The instruction %s was dividing by %s%s.", in.Text, in.Operand, divisorState(in.State))
	default:
		f.say("The instruction %s was %s memory at %s%s.", in.Text, in.Access, in.Operand, addressState(in))
	}
}

func divisorState(state crash.State) string {
	switch state {
	case crash.Zero:
		return ", which was zero"
	case crash.MinusOne:
		return ", which was -1, and the quotient overflowed"
	default:
		return ""
	}
}

func addressState(in *crash.Instruction) string {
	switch {
	case in.State == crash.Zero && in.Index != "":
		return ", and " + in.Base + " was null, so " + in.Index + " made the address"
	case in.State == crash.Zero:
		return ", and " + in.Base + " was null"
	case in.State == crash.Wild:
		return ", and " + in.Base + " held no address at all"
	case in.State == crash.InHeap && in.Index != "":
		return ". " + in.Base + " points into the Java heap, so the index in " + in.Index +
			" likely made the bad address"
	case in.State == crash.InHeap:
		return ". " + in.Base + " points into the Java heap, but not at an object that is there"
	case in.State == crash.Stray:
		return ", and " + in.Base + " held the bad address"
	case in.Index != "":
		return ", so " + in.Base + " and " + in.Index + " together made the bad address"
	}
	return ""
}
