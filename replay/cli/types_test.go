package cli

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/replay/replay/fixtures"
)

// typed runs a command line in this process.
func typed(t *testing.T, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, errs bytes.Buffer
	status = run(t.Context(), args, &out, &errs)
	return out.String(), errs.String(), status
}

func TestTypesJSONIsALayoutFile(t *testing.T) {
	for _, version := range fixtures.Versions() {
		dump, path := fixtures.Core(t, version), filepath.Join(t.TempDir(), "layout.json")
		types, _, _ := typed(t, "types", "--json", dump)
		want, err := os.ReadFile(fixtures.Replay(t, version))
		if err == nil {
			err = os.WriteFile(path, []byte(types), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
		got, errs, status := typed(t, "extract", "--exact", "-o", "-", "--layout", path, dump)
		if got != string(want) || status != 0 {
			t.Errorf("%s: status %d, and a file that is not the VM's\n%s", version, status, errs)
		}
	}
}

func TestTypesPrintsAnObject(t *testing.T) {
	dump := fixtures.Core(t, fixtures.JDK25)
	field := func(typeName, name string, at ...string) (value, meaning string) {
		out, _, _ := typed(t, append([]string{"types", "--json", dump, typeName}, at...)...)
		var object struct {
			Fields []struct{ Name, Value, Meaning string }
		}
		if err := json.Unmarshal([]byte(out), &object); err != nil {
			t.Fatal(err)
		}
		for _, f := range object.Fields {
			if f.Name == name {
				return f.Value, f.Meaning
			}
		}
		t.Fatalf("no %s in %s", name, out)
		return "", ""
	}
	object, _ := field("vmClasses", "Object", "--at", "0")
	if _, name := field("InstanceKlass", "_name", "--at", object); name != "java/lang/Object" {
		t.Errorf("the class is named %q", name)
	}
}

func TestMistakesGetSuggestions(t *testing.T) {
	dump := fixtures.Core(t, fixtures.JDK21)
	for want, c := range map[string]struct {
		args   []string
		status int
	}{
		"extract":              {[]string{"extrct"}, 2},
		"Did you mean --exact": {[]string{"extract", "--exakt", dump}, 2},
		"replay extract core":  {[]string{"extract"}, 2},
		"ciMethod":             {[]string{"types", dump, "ciMethd"}, 1},
		"exactly one TYPE":     {[]string{"types", dump, "--at", "0x10"}, 2},
	} {
		if _, errs, status := typed(t, c.args...); status != c.status || !strings.Contains(errs, want) {
			t.Errorf("%q: status %d and %q; want %d and %q", c.args, status, errs, c.status, want)
		}
	}
}
