package replay

import (
	"math"
	"slices"
	"strings"
)

// This file holds all that the package knows of single JDK releases.

// The releases whose files are known.
const (
	oldestRelease = 8
	newestRelease = 27
	never         = math.MaxInt
)

// A span is the releases from since up to, but not including, until.
type span struct{ since, until int }

func (s span) has(release int) bool { return s.since <= release && release < s.until }

// A trait is something that is true of some releases.
type trait uint8

const (
	listsMethods      trait = iota // a profile ends with a list of methods
	hasVersionLine                 // and names hidden classes by paths
	takesBareArrays                // the parser takes no class after the length of an array of objects
	needsArrayClass                // the parser needs that class
	narrowHeader                   // a profile record's header is 32 bits wide
	creationMileage                // a profile's counters follow the method's mileage at its creation
	anonymousClasses               // lambdas are VM-anonymous classes, not hidden ones
	shipsOnlySpeciesL              // no other BoundMethodHandle species is a class file
	shipsIntSpecies                // many of those that hold ints and objects are
)

var traits = [...]span{
	listsMethods:      {since: 9, until: never},
	hasVersionLine:    {since: 18, until: never},
	takesBareArrays:   {since: 18, until: 21},
	needsArrayClass:   {since: 21, until: never},
	narrowHeader:      {since: oldestRelease, until: 11},
	creationMileage:   {since: oldestRelease, until: 16},
	anonymousClasses:  {since: oldestRelease, until: 15},
	shipsOnlySpeciesL: {since: oldestRelease, until: 9},
	shipsIntSpecies:   {since: 9, until: 16},
}

// all reports whether every one of the releases has the trait.
func (r Releases) all(t trait) bool { return traits[t].has(r.Oldest) && traits[t].has(r.Newest) }

// some reports whether any of the releases has the trait.
func (r Releases) some(t trait) bool {
	return r.Oldest < traits[t].until && r.Newest >= traits[t].since
}

// shippedSpecies are the BoundMethodHandle species that some build of JDK 16 or
// later has as class files. All others are spun when they are first needed.
const shippedSpecies = " D DL I IL L LJ LL LLJ LLL LLLJ "

const methodHandleImpl = "java/lang/invoke/MethodHandleImpl"

// landmarks are classes that every compilation has known since some release,
// oldest first. Each has a ciInstanceKlass line in every whole file from then on.
var landmarks = [...]struct {
	class string
	since int
}{
	{"java/lang/ref/Finalizer", oldestRelease},
	{"java/lang/Module", 9},
	{"jdk/internal/misc/UnsafeConstants", 13},
	{"java/lang/Record", 14},
	{"jdk/internal/vm/vector/VectorSupport", 16},
	{"jdk/internal/vm/Continuation", 19},
	{"java/lang/ThreadBuilders$BoundVirtualThread", 21},
	{"java/lang/ClassFrameInfo", 22},
	{"java/lang/IllegalCallerException", 24},
	{methodHandleImpl, 25},
	{"jdk/internal/vm/PreemptedException", 26},
	{"java/lang/ScopedValue$Carrier", 27},
}

// trapReasons lists the reasons for a trap in the order of their numbers, in runs that came and went together.
var trapReasons = [...]struct {
	names string
	span
}{
	{"none null_check null_assert range_check class_check array_check intrinsic bimorphic", span{8, never}},
	{"profile_predicate", span{9, never}},
	{"auto_vectorization_check", span{25, never}},
	{"unloaded uninitialized", span{8, never}},
	{"initialized", span{13, never}},
	{"unreached unhandled constraint div0_check age predicate loop_limit_check speculate_class_check", span{8, never}},
	{"speculate_null_check speculate_null_assert", span{9, never}},
	{"rtm_state_change", span{8, 24}},
	{"unstable_if", span{8, never}},
	{"unstable_fused_if", span{9, never}},
	{"receiver_constraint", span{16, never}},
	{"aliasing transfer_to_interpreter not_compiled_exception_handler unresolved jsr_mismatch", span{9, 26}},
	{"not_compiled_exception_handler short_running_long_loop", span{26, never}},
	{"transfer_to_interpreter unresolved jsr_mismatch", span{26, 27}},
}

// TrapReasons lists a release's reasons for a trap, by their number.
func TrapReasons(release int) []string {
	var names []string
	for _, run := range trapReasons {
		if run.has(release) {
			names = append(names, strings.Fields(run.names)...)
		}
	}
	return names
}

// trapReasons is [TrapReasons] for a range. Where its releases disagree, a name has the form "a or b".
func (r Releases) trapReasons() []string {
	var choices [][]string
	for release := r.Oldest; release <= r.Newest; release++ {
		for i, name := range TrapReasons(release) {
			if i == len(choices) {
				choices = append(choices, nil)
			}
			if !slices.Contains(choices[i], name) {
				choices[i] = append(choices[i], name)
			}
		}
	}
	names := make([]string, len(choices))
	for i := range names {
		names[i] = strings.Join(choices[i], " or ")
	}
	return names
}
