package crash

import "strings"

// WithoutExceptionText removes from a failure's message the text of the exception that -XX:AbortVMOnException
// stopped at. That is a string from the heap, and may hold anything. What is left is the message that the VM
// gives for an exception without a text.
func WithoutExceptionText(message string) string {
	const opening, closing = "Saw ", ", aborting"
	exception, saw := strings.CutPrefix(strings.TrimPrefix(message, "fatal error: "), opening)
	class, _, hasText := strings.Cut(exception, ":")
	if !saw || !hasText {
		return message
	}
	return strings.TrimSuffix(message, exception) + class + closing
}
