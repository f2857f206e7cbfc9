package replay

import "fmt"

// Releases is a range of JDK feature releases.
type Releases struct {
	Oldest int `json:"oldest"`
	Newest int `json:"newest"`
}

func (r Releases) String() string {
	if r.Oldest > newestRelease {
		return fmt.Sprintf("JDK %d or later", r.Oldest)
	}
	if r.Oldest == r.Newest {
		return fmt.Sprintf("JDK %d", r.Oldest)
	}
	return fmt.Sprintf("JDK %d to %d", r.Oldest, r.Newest)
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
			if l.Number > NewestVersion {
				return Releases{newestRelease + 1, newestRelease + 1}
			}
			hasVersion = true
		case *MethodData:
			hasProfile = true
		case *StaticField:
			// An older compiler knows the landmark of JDK 25 too if it meets a method handle.
			before25 = before25 || l.Name == "LF_zero" && l.Class.Name == "java/lang/invoke/LambdaForm"
		case *ClassState:
			for i := range landmarks {
				present[i] = present[i] || l.Class.Name == landmarks[i].class
			}
		}
	}

	for i, landmark := range landmarks {
		present[i] = present[i] && (!before25 || landmark.class != methodHandleImpl)
	}

	r := Releases{Oldest: oldestRelease, Newest: traits[hasVersionLine].since - 1}
	switch {
	case hasVersion:
		r = Releases{Oldest: traits[hasVersionLine].since, Newest: newestRelease}
	case hasProfile && f.Dialect.MethodList:
		r.Oldest = traits[listsMethods].since
	case hasProfile:
		r.Newest = traits[listsMethods].since - 1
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

// SetRelease settles the traits of the file's dialect that its text leaves open, given the release that wrote it.
func (f *File) SetRelease(release int) {
	f.Dialect.BareArrays = traits[takesBareArrays].has(release)
}
