package java

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

const (
	modifiedClef = "\xed\xa0\xb4\xed\xb4\x9e" // U+1D11E, as two surrogates
	hiddenLambda = "a/Main$$Lambda+0x00007f0001000a00"
)

func TestPrintedNames(t *testing.T) {
	for internal, want := range map[string]string{
		"java/lang/String":        "java.lang.String",
		"[[I":                     "int[][]",
		"[La/B;":                  "a.B[]",
		hiddenLambda:              "a.Main$$Lambda/0x00007f0001000a00",
		StandInName(hiddenLambda): "a.Main$$Lambda/0x00007f0001000a00",
		"[L" + hiddenLambda + ";": "a.Main$$Lambda/0x00007f0001000a00[]",
		"a/" + modifiedClef:       "a.𝄞",
		"[":                       "[",
	} {
		if got := ClassName(internal); got != want {
			t.Errorf("%q is printed as %q, want %q", internal, got, want)
		}
	}
}

func TestAFrameNamesItsMethodAsEverythingElseDoes(t *testing.T) {
	for _, class := range []string{"a/B", hiddenLambda, "a/" + modifiedClef} {
		frame, want := FrameText(class, modifiedClef, "(La/B;)V")+"+12", MethodName(class, modifiedClef)
		if got := FrameMethod(frame); got != want || FrameMethod(want) != want {
			t.Errorf("%q gives %q, want %q", frame, got, want)
		}
		if got := InternalName(ClassName(class)); got != class {
			t.Errorf("%q comes back as %q", class, got)
		}
	}
}

func TestModifiedUTF8(t *testing.T) {
	if got, want := Encode("a\x00é𝄞"), "a\xc0\x80é"+modifiedClef; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	rapid.Check(t, func(t *rapid.T) {
		text, units := rapid.String().Draw(t, "text"), rapid.SliceOf(rapid.Uint16()).Draw(t, "units")
		if Decode(Encode(text)) != text || !slices.Equal(Units(FromUnits(units)), units) {
			t.Error("the round trip changes it")
		}
	})
}

func TestDescriptors(t *testing.T) {
	const descriptor = "(J[[La/(L);Ljava/lang/String;)[LL;"
	m, ok := ParseMethodType(descriptor)
	if !ok || !slices.Equal(m.Parameters, []Type{"J", "[[La/(L);", String}) || m.Result != TypeOf("[LL;") {
		t.Errorf("got %v, %t", m, ok)
	}
	if slots := m.Parameters[0].Slots() + m.Parameters[1].Slots() + Void.Slots(); slots != 3 {
		t.Errorf("%d slots, want 3", slots)
	}
	if got := slices.Collect(ClassesIn(descriptor)); !slices.Equal(got, []string{"a/(L)", "java/lang/String", "L"}) {
		t.Errorf("its classes are %q", got)
	}
	for end := range len(descriptor) {
		if IsMethodType(descriptor[:end]) {
			t.Errorf("%q passes for whole", descriptor[:end])
		}
	}
	for class, want := range map[string]string{"[[La/B;": "a/B", "[J": "", "a/B": "a/B"} {
		if got := ElementClass(class); got != want || TypeOf(class).Class() != class {
			t.Errorf("the element of %s is %q, want %q", class, got, want)
		}
	}
}

func FuzzDescriptor(f *testing.F) {
	f.Add("(I[La/B;)V")
	f.Add("[[L[;")
	f.Fuzz(func(t *testing.T, text string) {
		m, ok := ParseMethodType(text)
		var parameters []byte
		for _, parameter := range m.Parameters {
			parameters = append(parameters, parameter...)
		}
		if ok != IsMethodType(text) || ok && "("+string(parameters)+")"+string(m.Result) != text {
			t.Errorf("%q is read as %v, %t", text, m, ok)
		}
		_, _ = ClassName(text), slices.Collect(ClassesIn(text))
	})
}

func TestGeneratedNames(t *testing.T) {
	for _, c := range []struct {
		internal  string
		generator Generator
		lasting   string
	}{
		{hiddenLambda, Hidden, "a.Main$$Lambda"},
		{"a/Main$$Lambda$12+0x0000000800c01000", Hidden, "a.Main$$Lambda"},
		{"a/Main$$Lambda$12", Anonymous, "a.Main$$Lambda"},
		{"java/lang/invoke/LambdaForm$MH", Anonymous, "java.lang.invoke.LambdaForm$MH"},
		{"jdk/proxy2/$Proxy31", Proxy, "jdk.proxy2.$Proxy"},
		{"sun/reflect/GeneratedMethodAccessor7", Accessor, "sun.reflect.GeneratedMethodAccessor"},
		{SpeciesPrefix + "LLI", Species, "java.lang.invoke.BoundMethodHandle$Species_LLI"},
		{"a/B$ProxyFactory", NotGenerated, "a.B$ProxyFactory"},
		{"a/B$1", NotGenerated, "a.B$1"},
	} {
		printed := ClassName(c.internal)
		prefix, cut := LastingPrefix(printed)
		if got := GeneratorOf(c.internal); got != c.generator {
			t.Errorf("%s has generator %d, want %d", c.internal, got, c.generator)
		}
		if prefix != c.lasting || cut != (prefix != printed) || WithoutSerials(printed+"::m") != c.lasting+"::m" {
			t.Errorf("%s lasts as %s and %s, want %s", printed, prefix, WithoutSerials(printed), c.lasting)
		}
	}
}

func TestPackages(t *testing.T) {
	for class, want := range map[string]Package{
		"java/util/List":          InJDK | JDKOnly | Reserved | Boot,
		"java/sql/Date":           InJDK | JDKOnly | Reserved,
		"javax/servlet/Servlet":   InJDK,
		"javassist/CtClass":       0,
		"com/sun/tools/javac/Foo": InJDK | JDKOnly,
	} {
		if got := PackageOf(class); got != want {
			t.Errorf("%s has traits %b, want %b", class, got, want)
		}
	}
	for i, p := range packages {
		if PackageOf(p.prefix+"X") != p.traits {
			t.Errorf("row %d, %s, is hidden by an earlier one", i, p.prefix)
		}
	}
}
