package engine

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/replay/replay/replay/internal/casefile"
)

// UserOptions are the JVM options that the user typed. They are not vetted, but their
// paths are made absolute, since the JVM runs in a scratch folder.
type UserOptions struct {
	Options     []string
	ClassPath   []string
	MoreClasses bool // another option supplies classes
}

// ParseUserOptions reads the arguments that follow "--".
func ParseUserOptions(args []string) (UserOptions, error) {
	args, err := expandArgFiles(args)
	if err != nil {
		return UserOptions{}, err
	}
	var user UserOptions
	for i := 0; i < len(args); i++ {
		name, value, hasValue := strings.Cut(args[i], "=")
		isClassPath := slices.Contains([]string{"-cp", "-classpath", "--class-path", "-Djava.class.path"}, name)
		isModulePath := slices.Contains([]string{"-p", "--module-path", "--upgrade-module-path"}, name)
		if (isClassPath || isModulePath) && !hasValue {
			i++
			if i == len(args) {
				return UserOptions{}, fmt.Errorf("%s needs a path after it", name)
			}
			value = args[i]
		}
		bootPath, isBootPath := strings.CutPrefix(args[i], "-Xbootclasspath/a:")
		switch {
		case isClassPath:
			user.ClassPath = expandWildcards(absolute(value))
		case isModulePath:
			user.Options = append(user.Options, name, joinPaths(absolute(value)))
			user.MoreClasses = true
		case isBootPath:
			user.Options = append(user.Options, "-Xbootclasspath/a:"+joinPaths(absolute(bootPath)))
			user.MoreClasses = true
		case hasValue && holdsPath(name):
			user.Options = append(user.Options, name+"="+joinPaths(absolute(value)))
		default:
			user.Options = append(user.Options, args[i])
		}
	}
	return user, nil
}

func holdsPath(option string) bool {
	return strings.HasPrefix(option, "-XX:") && (strings.HasSuffix(option, "File") || strings.HasSuffix(option, "Path"))
}

func expandArgFiles(args []string) (expanded []string, _ error) {
	for _, arg := range args {
		path, isFile := strings.CutPrefix(arg, "@")
		if !isFile {
			expanded = append(expanded, arg)
			continue
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		inner, err := casefile.SplitArgs(string(text))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		expanded = append(expanded, inner...)
	}
	return expanded, nil
}

func absolute(list string) []string {
	paths := filepath.SplitList(list)
	for i, path := range paths {
		if abs, err := filepath.Abs(path); err == nil {
			paths[i] = abs
		}
	}
	return paths
}

func joinPaths(paths []string) string { return strings.Join(paths, string(filepath.ListSeparator)) }

// expandWildcards replaces "lib/*" by the jars in lib, as the java launcher does.
func expandWildcards(entries []string) (expanded []string) {
	for _, entry := range entries {
		if filepath.Base(entry) != "*" {
			expanded = append(expanded, entry)
			continue
		}
		files, _ := os.ReadDir(filepath.Dir(entry)) // the JVM ignores a missing folder too
		for _, file := range files {
			if strings.EqualFold(filepath.Ext(file.Name()), ".jar") {
				expanded = append(expanded, filepath.Join(filepath.Dir(entry), file.Name()))
			}
		}
	}
	return expanded
}
