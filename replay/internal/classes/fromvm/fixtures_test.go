package fromvm_test

import (
	"bytes"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/replay/replay/fixtures"
	"github.com/replay/replay/fixtures/programs"
	"github.com/replay/replay/layout"
	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/extract"
	"github.com/replay/replay/replay/internal/java/classfile"
)

func TestCommittedCores(t *testing.T) {
	for _, version := range fixtures.Versions() {
		t.Run(version, func(t *testing.T) {
			path := fixtures.Core(t, version)
			c := extractCase(t, path, extract.Options{}).Case
			again := extractCase(t, path, extract.Options{}).Case
			if !maps.EqualFunc(c.Classes, again.Classes, bytes.Equal) || mainFile(c) != mainFile(again) {
				t.Error("two extractions differ")
			}
			if mainFile(extractCase(t, path, extract.Options{MainOnly: true}).Case) != mainFile(c) {
				t.Error("the main file alone differs from the case's")
			}
			jar := jarOf(c)
			checkPools(t, must(replay.Read(strings.NewReader(mainFile(c)))).File, jar)
			checkPrice(t, jar["Tariff"])
		})
	}
}

// checkPools makes the replaying JVM's own check: each class outside the JDK has the line's tags.
func checkPools(t *testing.T, file replay.File, jar map[string]*classfile.Class) {
	checked := 0
	for _, line := range file.Lines {
		state, ok := line.(*replay.ClassState)
		if !ok || state.Class.Path != nil || !strings.HasPrefix(state.Class.Name, "Tariff") {
			continue
		}
		class := jar[state.Class.Name]
		fits := func(c classfile.Constant, tag byte) bool { return c.Tag == classfile.Tag(tag).Original() }
		checked++
		if class == nil || !slices.EqualFunc(class.Pool[1:], state.Tags, fits) {
			t.Errorf("the jar's %s does not fit its line", state.Class.Name)
		}
	}
	if checked < 4 {
		t.Errorf("only %d classes have a line", checked)
	}
}

// checkPrice holds the hot method, which the VM had rewritten, against its source.
func checkPrice(t *testing.T, tariff *classfile.Class) {
	price := tariff.Method("price", "([LTariff$Parcel;Ljava/util/function/LongUnaryOperator;Ljava/lang/Object;I)J")
	code := must(tariff.Code(price))
	var listing []string
	for in, err := range classfile.Instructions(code.Bytecode, nil) {
		listing = append(listing, must(in, err).Disassemble(tariff.Pool))
	}
	for _, want := range []string{
		"invokeinterface Tariff$Parcel.weight:()J", "getstatic Tariff.BANDS:[I", "invokestatic Tariff.checked:(JI)J",
		"invokevirtual java/lang/invoke/MethodHandle.invokeExact:(J)J", "instanceof java/lang/String",
		"lookupswitch {0: ",
	} {
		if !slices.ContainsFunc(listing, func(text string) bool { return strings.HasPrefix(text, want) }) {
			t.Errorf("no %q in\n%s", want, strings.Join(listing, "\n"))
		}
	}
	if len(code.Handlers) != 1 || tariff.Pool.ClassName(code.Handlers[0].Catches) != "java/lang/IllegalStateException" {
		t.Errorf("handlers = %v", code.Handlers)
	}
	above, _, _ := strings.Cut(string(must(fs.ReadFile(programs.Sources, "Tariff.java"))), "static long price(")
	firstLine := 2 + strings.Count(above, "\n")
	table, _ := code.Attributes.Find(tariff.Pool, "LineNumberTable")
	if !bytes.HasPrefix(table[2:], classfile.AppendU2(nil, 0, uint16(firstLine))) {
		t.Errorf("the code does not start on line %d: % x", firstLine, table)
	}
}

// A field that the VM does not export is never trusted blindly.
func TestWrongOffsetIsNamed(t *testing.T) {
	const overlay = `{"type": "InstanceKlass", "fields": [
		{"name": "_nest_host_index", "type": "u2", "from": ["InstanceKlass::_itable_len"], "offset": 0}]}`
	options := extract.Options{Overlay: must(layout.Parse("moved.json", strings.NewReader(overlay)))}
	result, err := extractWith(t, fixtures.Core(t, fixtures.JDK21), options)
	if err != nil || !strings.Contains(strings.Join(result.Case.Missing, "\n"), "_nest_host_index") {
		t.Errorf("got %v, and the field is not named", err)
	}
}
