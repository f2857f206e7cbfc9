package replay

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/fixtures/programs"
)

// A real JVM must reject its own file where Check says so, and compile from the repaired one.
func TestAJVMLoadsWhatIsRepaired(t *testing.T) {
	for _, version := range []string{fixtures.JDK21, fixtures.JDK25} {
		t.Run(version, func(t *testing.T) {
			crash, classes := fixtures.CrashTariff(t, version)
			replay := func(path string) (string, error) {
				java := exec.CommandContext(
					t.Context(),
					crash.JDK.Tool("java"),
					"-Xmx64m",
					"-XX:+UnlockDiagnosticVMOptions",
					"-XX:+ReplayCompiles",
					"-XX:-CreateCoredumpOnCrash",
					"-XX:+PrintCompilation",
					"-XX:ReplayDataFile="+path,
					"-cp",
					classes,
				)
				java.Dir = t.TempDir()
				out, err := java.CombinedOutput()
				return string(out), err
			}
			doc := mustRead(t, fileText(t, crash.Replay))
			if _, err := replay(crash.Replay); err == nil || doc.Check(nil) == nil {
				t.Fatalf("the JVM says %v of its own file, and Check %v", err, doc.Check(nil))
			}
			repaired := filepath.Join(t.TempDir(), "repaired.log")
			if err := os.WriteFile(repaired, doc.Repair(nil), 0o600); err != nil {
				t.Fatal(err)
			}
			if out, err := replay(repaired); err != nil || !strings.Contains(out, programs.HotMethod) {
				t.Errorf("%v:\n%s", err, out)
			}
		})
	}
}
