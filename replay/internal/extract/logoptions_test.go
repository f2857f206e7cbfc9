package extract

import (
	"strings"
	"testing"

	"github.com/replay/replay/replay/internal/hserr"
)

const banner = "#\n# A fatal error has been detected by the Java Runtime Environment:\n#\n"

const logOfJDK8 = banner + `# JRE version: OpenJDK Runtime Environment (8.0_112-b16) (build 1.8.0_112-b16)
# Java VM: OpenJDK 64-Bit Server VM (25.112-b16 compiled mode linux-amd64 compressed oops)
Heap:
 PSYoungGen      total 18944K, used 655K [0x00000000fd580000, 0x00000000fea80000, 0x0000000100000000)
  eden space 16384K, 4% used [0x00000000fd580000,0x00000000fd623e28,0x00000000fe580000)
 ParOldGen       total 44032K, used 0K [0x00000000f8000000, 0x00000000fab00000, 0x00000000fd580000)
 Metaspace       used 3738K, capacity 4486K, committed 4864K, reserved 1056768K
Heap:
 PSYoungGen      total 18944K, used 655K [0x00000000fd580000, 0x00000000fea80000, 0x0000000100000000)
jvm_args: -Dkey=a secret -XX:OnError=sh -Xcomp -XX:MaxInlineLevel=3 -XX:MaxInlineLevel=4 -XX:CompileCommand=inline A b
CPU:total 2 (2 cores per cpu, 1 threads per core) family 6 model 62, sse2, popcnt, avx, aes, lzcnt, bmi1
`

const logOfJDK21 = banner + `
# Java VM: OpenJDK 64-Bit Server VM (21.0.1+12, mixed mode, sharing, tiered, z gc, linux-amd64)
jvm_args: -XX:ReservedCodeCacheSize=512m -XX:LoopUnrollLimit=1 --enable-preview
[Global flags]
ccstrlist CompileCommand   = quiet
          CompileCommand  += print,Secret::method
          CompileCommand  += dontinline,A::b                  {product} {command line}
    ccstr ErrorFile        = /secret/hs_err.log               {product} {command line}
     intx LoopUnrollLimit  = 2                             {C2 pd product} {config file}
    uintx ReservedCodeCacheSize = 536879104                {pd product} {command line, ergonomic}
     bool UseZGC           = true                             {product} {environment}

Logging:
CPU: total 2 (initial active 2) family 6 model 85, sse2, avx, avx2, avx512f
`

func TestOptionsOfALog(t *testing.T) {
	for log, want := range map[string]string{
		logOfJDK8: "-Xcomp|-XX:MaxInlineLevel=4|-XX:CompileCommand=inline A b|-XX:+UseParallelGC|" +
			"-XX:MaxHeapSize=134217728|-XX:+UseCompressedOops|-Xshare:off|-XX:UseAVX=1|-XX:-UseBMI2Instructions",
		logOfJDK21: "-XX:CompileCommand=quiet|-XX:CompileCommand=dontinline,A::b|-XX:LoopUnrollLimit=2|-XX:+UseZGC|" +
			"-XX:ReservedCodeCacheSize=512m|--enable-preview|-XX:-UseCompressedOops",
	} {
		for _, text := range []string{log, "\ufeffA title\n" + strings.ReplaceAll(log, "\n", "\r\n\r\n")} {
			crash, err := hserr.Parse(strings.NewReader(text))
			setup, setupErr := hserr.ParseSetup(strings.NewReader(text))
			if err != nil || setupErr != nil {
				t.Fatal(err, setupErr)
			}
			var options optionList
			options.addLogged(setup)
			options.addDescribed(setup, jvmOfLog(crash, setup))
			if got := strings.Join(options, "|"); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		}
	}
}

func FuzzOptionsOfALog(f *testing.F) {
	f.Add(logOfJDK8)
	f.Add(logOfJDK21)
	f.Fuzz(func(t *testing.T, log string) {
		setup, err := hserr.ParseSetup(strings.NewReader(log))
		if err != nil {
			return
		}
		var options optionList
		options.addLogged(setup)
		options.addDescribed(setup, nil)
		if strings.Contains(strings.Join(options, " "), "-XX:OnError") && !strings.Contains(log, "Compile") {
			t.Errorf("%q", options)
		}
	})
}
