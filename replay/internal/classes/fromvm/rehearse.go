package fromvm

import (
	"slices"
	"strings"

	"github.com/replay/replay/replay"
	"github.com/replay/replay/replay/internal/casefile/links"
	"github.com/replay/replay/replay/internal/hotspot"
	"github.com/replay/replay/replay/internal/hotspot/rebuild"
	"github.com/replay/replay/replay/internal/java"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// addRehearsals lists the shapes of the invokedynamic sites that the compiler inlined. It reports
// whether they account for all the method handle code in the compilation.
func (f *fitting) addRehearsals() (all bool) {
	if !f.File.Dialect.Paths {
		return false
	}
	compile := f.File.Compile()
	all = compile == nil || !java.HoldsHandleCode(compile.Method.Class.Name)
	reached := f.reachedSites()
	var shapes []links.Rehearsal
	for _, method := range f.parsed {
		f.Attempt(func() {
			var pool classfile.Pool
			for site := range method.CallSites() {
				if !reached(site) || java.HoldsHandleCode(method.Holder().Name()) {
					continue
				}
				if pool == nil && site.Dynamic {
					pool = rebuild.Pool(method.Pool())
				}
				if shape, ok := shapeOf(site, pool); !ok {
					all = false
				} else if !slices.Contains(shapes, shape) {
					shapes = append(shapes, shape)
					f.beforeCompile(shape.Comment())
				}
			}
		})
	}
	return all
}

// reachedSites returns a test of whether the compiler may have met a site. C2 inlines the adapter
// of each that it meets, so the inline tree tells, where there is one.
func (f *fitting) reachedSites() func(hotspot.CallSite) bool {
	compile := f.File.Compile()
	if compile == nil || compile.Inline == nil {
		return func(hotspot.CallSite) bool { return true }
	}
	type call struct {
		caller uint64
		bci    int
	}
	calls, tree := map[call]bool{}, compile.Tree()
	for _, node := range tree {
		if node.Caller != replay.NoCaller {
			calls[call{tree[node.Caller].Method.Address, node.BCI}] = true
		}
	}
	return func(site hotspot.CallSite) bool { return calls[call{uint64(site.Method.Address), site.BCI}] }
}

// shapeOf describes a site, if its bootstrap method is one that can be rehearsed.
func shapeOf(site hotspot.CallSite, pool classfile.Pool) (shape links.Rehearsal, ok bool) {
	if !site.Dynamic {
		return shape, false
	}
	constant := pool.At(classfile.Index(site.PoolIndex))
	name, descriptor := pool.NameAndType(constant.Second)
	handle, arguments := site.Method.Pool().Bootstrap(int(constant.First))
	target := func(handle int) classfile.Reference { return pool.Reference(pool.At(classfile.Index(handle)).Second) }
	siteType, _ := java.ParseMethodType(descriptor) // the VM has checked it
	operands := letters(siteType.Parameters...)

	switch bootstrap := target(handle); bootstrap.Class {
	case "java/lang/invoke/LambdaMetafactory":
		return links.Rehearsal{Kind: "lambda", Types: strings.ReplaceAll(operands, "T", "L")}, true
	case "java/lang/invoke/StringConcatFactory":
		if len(arguments) > 0 {
			operands = withTexts(operands, pool.Text(pool.At(classfile.Index(arguments[0])).First))
		}
		return links.Rehearsal{Kind: "concat", Types: operands}, true
	case "java/lang/runtime/SwitchBootstraps":
		usual := bootstrap.Name == "typeSwitch" && (operands == "LI" || operands == "TI")
		return links.Rehearsal{Kind: "switch"}, usual
	case "java/lang/runtime/ObjectMethods":
		const beforeGetters = 2
		shape.Kind = name
		for _, getter := range arguments[min(beforeGetters, len(arguments)):] {
			shape.Types += letters(java.Type(target(getter).Descriptor))
		}
		return shape, name == "equals" || name == "hashCode" || name == "toString"
	}
	return shape, false
}

// letters spells types as [links.Rehearsal.Types] does.
func letters(types ...java.Type) string {
	var text strings.Builder
	for _, t := range types {
		switch {
		case t == java.String:
			text.WriteByte('T')
		case t.IsReference():
			text.WriteByte('L')
		default:
			text.WriteString(string(t))
		}
	}
	return text.String()
}

// withTexts puts a hyphen among the operands wherever a concatenation's recipe has constant text.
func withTexts(operands, recipe string) string {
	var types strings.Builder
	for i, text := range strings.SplitN(recipe, "\x01", len(operands)+1) {
		if text != "" {
			types.WriteByte('-')
		}
		if i < len(operands) {
			types.WriteByte(operands[i])
		}
	}
	return types.String()
}
