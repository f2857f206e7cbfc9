package engine

import (
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/replay/replay/replay/internal/casefile"
	"github.com/replay/replay/replay/internal/java/classpath"
)

// UserOptions are the JVM options that the user typed. They are not vetted, but their
// paths are made absolute, since the JVM runs in a scratch folder.
type UserOptions struct {
	Options     []string
	ClassPath   []string
	MoreClasses bool     // another option supplies classes
	Program     []string // a main class and its arguments, which no JVM is given
}

// ParseUserOptions reads the arguments that follow "--", which may be a whole command line of java.
func ParseUserOptions(args []string) (user UserOptions, err error) {
	if args, err = expandArgFiles(args); err != nil {
		return user, err
	}
	for len(args) > 0 {
		option := args[0]
		if !strings.HasPrefix(option, "-") {
			user.Program = args
			break
		}
		args = args[1:]
		if takesNextArgument(option) {
			if len(args) == 0 {
				return user, fmt.Errorf("%s needs a value after it", option)
			}
			option, args = option+"="+args[0], args[1:]
		}
		if startsProgram := user.add(option); startsProgram && len(args) > 0 {
			user.Program = args
			break
		}
	}
	return user, nil
}

func takesNextArgument(option string) bool {
	return slices.Contains([]string{
		"-cp", "-classpath", "--class-path", "-p", "--module-path", "--upgrade-module-path", "--patch-module",
		"--add-modules", "--add-opens", "--add-exports", "--add-reads", "--limit-modules", "--enable-native-access",
		"-jar", "-m", "--module",
	}, option)
}

// add takes one option, with any value after "=". It reports whether the arguments that follow are a program's.
func (u *UserOptions) add(option string) (startsProgram bool) {
	name, value, _ := strings.Cut(option, "=")
	switch name {
	case "-cp", "-classpath", "--class-path", "-Djava.class.path":
		u.ClassPath = expandWildcards(absolute(value))
		return false
	case "-jar":
		u.ClassPath = []string{absoluteFile(value)}
		return true
	case "-m", "--module":
		module, _, _ := strings.Cut(value, "/")
		u.Options = append(u.Options, "--add-modules="+module)
		return true
	case "-p", "--module-path":
		option, u.MoreClasses = "--module-path="+joinPaths(absolute(value)), true
	case "--upgrade-module-path":
		option, u.MoreClasses = name+"="+joinPaths(absolute(value)), true
	case "--patch-module":
		module, path, _ := strings.Cut(value, "=")
		option, u.MoreClasses = name+"="+module+"="+joinPaths(absolute(path)), true
	default:
		u.MoreClasses = u.MoreClasses || strings.HasPrefix(option, "-Xbootclasspath")
		option = withAbsolutePaths(option)
	}
	u.Options = append(u.Options, option)
	return false
}

// withAbsolutePaths leaves an option that holds no path as it is.
func withAbsolutePaths(option string) string {
	name, value, _ := strings.Cut(option, "=")
	kind, afterColon, _ := strings.Cut(option, ":")
	endsIn := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(name, suffix) })
	}
	switch {
	case kind == "-javaagent", kind == "-agentpath":
		path, _, _ := strings.Cut(afterColon, "=")
		return kind + ":" + absoluteFile(path) + afterColon[len(path):]
	case kind == "-Xloggc":
		return kind + ":" + absoluteFile(afterColon)
	case kind == "-Xlog":
		return withAbsoluteLog(option)
	case strings.HasPrefix(kind, "-Xbootclasspath"):
		return kind + ":" + joinPaths(absolute(afterColon))
	case value == "":
	case kind == "-XX" && endsIn("Path", "SharedArchiveFile"), endsIn("-Djava.library.path", "-Djava.ext.dirs"):
		return name + "=" + joinPaths(absolute(value))
	case kind == "-XX" && endsIn("File", ":Flags", ":AOTCache", ":AOTConfiguration", ":AOTLibrary", "ClassList"):
		return name + "=" + absoluteFile(value)
	}
	return option
}

// withAbsoluteLog takes -Xlog:WHAT:OUTPUT:…, whose output may be a file.
func withAbsoluteLog(option string) string {
	const outputPart = 2
	parts := strings.SplitN(option, ":", outputPart+2)
	if len(parts) <= outputPart {
		return option
	}
	path := strings.TrimPrefix(parts[outputPart], "file=")
	isDrive := len(path) == 1 && runtime.GOOS == "windows"
	if isDrive || path == "" || path == "stdout" || path == "stderr" || strings.ContainsAny(path[:1], `"#`) {
		return option
	}
	parts[outputPart] = `file="` + absoluteFile(path) + `"`
	return strings.Join(parts, ":")
}

func expandArgFiles(args []string) (expanded []string, _ error) {
	for _, arg := range args {
		path, isFile := strings.CutPrefix(arg, "@")
		if !isFile || strings.HasPrefix(path, "@") { // two stand for one
			expanded = append(expanded, path)
			continue
		}
		inner, err := casefile.ReadArgs(path)
		if err != nil {
			return nil, err
		}
		expanded = append(expanded, inner...)
	}
	return expanded, nil
}

func absoluteFile(path string) string {
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

func absolute(list string) []string {
	paths := filepath.SplitList(list)
	for i, path := range paths {
		paths[i] = absoluteFile(path)
	}
	return paths
}

func joinPaths(paths []string) string { return strings.Join(paths, string(filepath.ListSeparator)) }

func expandWildcards(entries []string) (expanded []string) {
	for _, entry := range entries {
		expanded = append(expanded, classpath.Expand(entry)...)
	}
	return expanded
}

// OtherClassPaths returns the entries of the module path and of the appended boot class path.
func (u *UserOptions) OtherClassPaths() (entries []string) {
	for _, option := range u.Options {
		for _, prefix := range [...]string{"--module-path=", "-Xbootclasspath/a:"} {
			if list, ok := strings.CutPrefix(option, prefix); ok {
				entries = append(entries, filepath.SplitList(list)...)
			}
		}
	}
	return entries
}
