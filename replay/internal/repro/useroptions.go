package repro

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// userOptions are the JVM options that the user typed. They are not vetted, but their
// paths are made absolute, since the JVM runs in a scratch folder.
type userOptions struct {
	options     []string
	classPath   []string
	moreClasses bool // another option supplies classes
}

func parseUserOptions(args []string) (userOptions, error) {
	args, err := expandArgFiles(args)
	if err != nil {
		return userOptions{}, err
	}
	var user userOptions
	for i := 0; i < len(args); i++ {
		name, value, hasValue := strings.Cut(args[i], "=")
		isClassPath := slices.Contains([]string{"-cp", "-classpath", "--class-path", "-Djava.class.path"}, name)
		isModulePath := slices.Contains([]string{"-p", "--module-path", "--upgrade-module-path"}, name)
		if (isClassPath || isModulePath) && !hasValue {
			if i++; i == len(args) {
				return userOptions{}, fmt.Errorf("%s needs a path after it", name)
			}
			value = args[i]
		}
		bootPath, isBootPath := strings.CutPrefix(args[i], "-Xbootclasspath/a:")
		switch {
		case isClassPath:
			user.classPath = expandWildcards(absolute(value))
		case isModulePath:
			user.options, user.moreClasses = append(user.options, name, joinPaths(absolute(value))), true
		case isBootPath:
			user.options, user.moreClasses = append(user.options, "-Xbootclasspath/a:"+joinPaths(absolute(bootPath))), true
		case strings.HasPrefix(name, "-XX:") && (strings.HasSuffix(name, "File") || strings.HasSuffix(name, "Path")):
			user.options = append(user.options, name+"="+joinPaths(absolute(value)))
		default:
			user.options = append(user.options, args[i])
		}
	}
	return user, nil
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
		inner, err := splitArgs(string(text))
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
