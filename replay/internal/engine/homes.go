package engine

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/java/jdk"
)

// FindJavas returns the JVMs of the homes, in order, or the usual one if there are none. A folder of JDKs stands
// for them all: the build that crashed first, then the others from the oldest. One of those that does not start
// is passed over, and listed.
func FindJavas(ctx context.Context, homes []string, original *casefile.JVM) (javas []*Java, passed []error, _ error) {
	if len(homes) == 0 {
		homes = []string{""}
	}
	for _, home := range homes {
		inner := homesIn(home)
		if inner == nil {
			java, err := FindJava(ctx, home)
			if err != nil {
				return nil, nil, err
			}
			javas = append(javas, java)
			continue
		}
		var found []*Java
		for _, home := range inner {
			java, err := FindJava(ctx, home)
			switch {
			case ctx.Err() != nil:
				return nil, nil, ctx.Err()
			case err != nil:
				passed = append(passed, err)
			case !slices.ContainsFunc(slices.Concat(javas, found), java.isSameFile):
				found = append(found, java)
			}
		}
		javas = append(javas, inOrder(found, original)...)
	}
	if javas == nil {
		return nil, nil, errors.Join(passed...)
	}
	return javas, passed, nil
}

// homesIn returns the JDKs in a folder, or nil if that is a JDK itself.
func homesIn(folder string) (homes []string) {
	isHome := func(dir string) bool {
		_, err := exec.LookPath(filepath.Join(absoluteFile(dir), "bin", "java"))
		return err == nil
	}
	if folder == "" || isHome(folder) {
		return nil
	}
	entries, _ := os.ReadDir(folder) // FindJava says what is wrong
	for _, entry := range entries {
		dir := filepath.Join(folder, entry.Name())
		candidates := []string{dir, filepath.Join(dir, "Contents", "Home")} // the second is macOS's
		if at := slices.IndexFunc(candidates, isHome); at >= 0 {
			homes = append(homes, candidates[at])
		}
	}
	return homes
}

func (j *Java) isSameFile(other *Java) bool {
	a, errA := os.Stat(j.Path)
	b, errB := os.Stat(other.Path)
	return errA == nil && errB == nil && os.SameFile(a, b) && j.Version == other.Version
}

func release(jvm *casefile.JVM) jdk.Version {
	version, _ := jdk.ParseVersion(jvm.Version)
	return version
}

// IsOlderThan compares releases.
func (j *Java) IsOlderThan(other *Java) bool { return release(&j.JVM).Before(release(&other.JVM)) }

// inOrder sorts by release, and then puts first the JVM that is likeliest to repeat the crash.
func inOrder(javas []*Java, original *casefile.JVM) []*Java {
	slices.SortStableFunc(javas, func(a, b *Java) int {
		x, y := release(&a.JVM), release(&b.JVM)
		return slices.Compare(x[:], y[:])
	})
	if original == nil {
		return javas
	}
	for _, isLikely := range []func(*Java) bool{
		func(j *Java) bool { return j.Version == original.Version },
		func(j *Java) bool { return release(&j.JVM) == release(original) },
		func(j *Java) bool { return j.Major == original.Major },
	} {
		if at := slices.IndexFunc(javas, isLikely); at >= 0 {
			return slices.Concat(javas[at:at+1], javas[:at], javas[at+1:])
		}
	}
	return javas
}
