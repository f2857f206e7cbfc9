package replay

import "fmt"

// Releases is a range of JDK feature releases.
type Releases struct {
	Oldest int `json:"oldest"`
	Newest int `json:"newest"`
}

func (r Releases) String() string {
	if r.Oldest == r.Newest {
		return fmt.Sprintf("JDK %d", r.Oldest)
	}
	return fmt.Sprintf("JDK %d to %d", r.Oldest, r.Newest)
}

// The releases whose files are known.
const (
	oldestRelease = 8
	newestRelease = 25
)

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
	{"java/lang/invoke/MethodHandleImpl", 25},
}

// Releases returns the releases that may have written the file, which a VM's
// own does not say. Its form gives a wide range, and the JDK classes in it a narrow one.
func (f *File) Releases() Releases {
	var hasVersion, hasProfile, before25 bool
	var present [len(landmarks)]bool
	for _, line := range f.Lines {
		switch l := line.(type) {
		case *Comment:
			if release := l.release(); release != 0 {
				return Releases{release, release}
			}
		case *Version:
			hasVersion = true
		case *MethodData:
			hasProfile = true
		case *StaticField:
			// An older compiler knows the last landmark too if it meets a method handle.
			before25 = before25 || l.Name == "LF_zero" && l.Class.Name == "java/lang/invoke/LambdaForm"
		case *ClassState:
			for i := range landmarks {
				present[i] = present[i] || l.Class.Name == landmarks[i].class
			}
		}
	}

	if before25 {
		present[len(present)-1] = false
	}

	r := Releases{oldestRelease, 17}
	switch {
	case hasVersion:
		r = Releases{18, newestRelease}
	case hasProfile && f.Dialect.MethodList:
		r.Oldest = 9
	case hasProfile:
		r.Newest = oldestRelease
	}
	if !present[0] || f.Compile() == nil {
		return r // cut down or cut off, so that absence says nothing
	}
	for i, landmark := range landmarks {
		if !present[i] && landmark.since > r.Oldest {
			r.Newest = min(r.Newest, landmark.since-1)
			break
		}
		if present[i] && landmark.since <= r.Newest {
			r.Oldest = max(r.Oldest, landmark.since)
		}
	}
	return r
}
