package java

import (
	"slices"
	"strings"
)

// While the flight recorder runs, it rewrites some of the JDK's classes, and keeps no copy of most.

// RecorderPackage starts the internal names of classes that only a JVM with a running recorder loads.
const RecorderPackage = "jdk/jfr/internal/"

// IsRecorderEvent reports whether the class with an internal name is one of the JDK's own events.
func IsRecorderEvent(class string) bool {
	name, found := strings.CutPrefix(class, "jdk/internal/event/")
	if !found {
		name, found = strings.CutPrefix(class, "jdk/jfr/events/")
	}
	return found && strings.HasSuffix(name, "Event") && name != "Event" && !strings.HasPrefix(name, "Abstract")
}

// RecorderWrites reports whether the recorder writes the code of a method of an event, and whether it also adds that
// method.
func RecorderWrites(method, descriptor string) (writes, adds bool) {
	added := []string{"begin()V", "end()V", "commit()V", "isEnabled()Z", "shouldCommit()Z", "<clinit>()V"}
	adds = slices.Contains(added, method+descriptor)
	declared := []string{"commit", "enabled", "timestamp", "shouldCommit", "shouldThrottleCommit"}
	return adds || slices.Contains(declared, method), adds
}

// RecorderProbes returns the names of the methods into which the recorder of a release puts its events, if a class
// has any. Later releases have the events in their source.
func RecorderProbes(class string, release int) []string {
	const errorsUntil, socketsUntil, filesUntil = 22, 22, 24
	switch class {
	case "java/lang/Throwable", "java/lang/Error":
		if release < errorsUntil {
			return []string{"<init>"}
		}
	case "java/net/SocketInputStream", "java/net/SocketOutputStream", "java/net/Socket$SocketInputStream",
		"java/net/Socket$SocketOutputStream", "sun/nio/ch/SocketChannelImpl":
		if release < socketsUntil {
			return []string{"read", "write", "socketWrite"}
		}
	case "java/io/FileInputStream", "java/io/FileOutputStream", "java/io/RandomAccessFile",
		"sun/nio/ch/FileChannelImpl":
		if release < filesUntil {
			return []string{"read", "write", "force"}
		}
	}
	return nil
}

// isRecorders reports whether the recorder generated a class, given its internal name.
func isRecorders(name string) bool {
	handler, isHandler := strings.CutPrefix(name, RecorderPackage+"handlers/EventHandler")
	return isHandler && handler != "" || name == RecorderPackage+"event/EventWriterFactory"
}
