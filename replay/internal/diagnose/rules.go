package diagnose

import "github.com/replay/replay/replay/internal/crash"

// rules is in order of strength: of those that hold and have a cause, the first gives the verdict.
var rules = []rule{
	{id: "core-undecided", cause: Unknown, holds: isUndecided, tell: tellUndecided},
	{id: "alive", cause: NoCrash, holds: isAlive, tell: tellAlive},
	{id: "native-memory", cause: OutOfMemory, holds: isExhausted, tell: tellExhaustion},
	{id: "java-memory", cause: OutOfMemory, holds: isJavaExhausted, tell: tellJavaExhaustion},
	{id: "signal-sent", cause: Unknown, holds: (*crash.Crash).Sent, tell: tellSent},
	{id: "compiler", cause: CompilerCrash, holds: inCompiler, tell: tellCompiler},
	{id: "mapped-file", cause: Environment, holds: isBusErrorInJava, tell: tellMappedFile},
	{id: "compiled-code", cause: CompiledCodeCrash, holds: (*crash.Crash).InCompiledCode, tell: tellCompiledCode},
	{id: "wild-jump", cause: Unknown, holds: isWildJump, tell: tellWildJump},
	{id: "native-library", cause: NativeLibraryCrash, holds: inLibrary, tell: tellLibrary},
	{id: "thread-unknown", cause: Unknown, holds: lacksThread, tell: tellLacksThread},
	{id: "unsafe", cause: VMCrash, holds: inUnsafe, tell: tellUnsafe},
	{id: "vm", cause: VMCrash, holds: inVM, tell: tellVM},
	{id: "too-little", cause: Unknown, holds: func(*crash.Crash) bool { return true }, tell: tellTooLittle},
}
