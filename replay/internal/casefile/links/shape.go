package links

import (
	"strings"

	"github.com/replay/replay/replay/internal/java"
	"github.com/replay/replay/replay/internal/java/classfile"
)

// ShapeOf describes the invokedynamic site that has a constant, if its bootstrap method can be rehearsed. bootstrap
// returns a row of the class's table of those.
func ShapeOf(
	pool classfile.Pool, site classfile.Index, bootstrap func(row int) classfile.Bootstrap,
) (shape Rehearsal, ok bool) {
	constant := pool.At(site)
	if constant.Tag != classfile.TagInvokeDynamic {
		return shape, false
	}
	name, descriptor := pool.NameAndType(constant.Second)
	row := bootstrap(int(constant.First))
	arguments := row.Arguments
	target := func(handle classfile.Index) classfile.Reference { return pool.Reference(pool.At(handle).Second) }
	siteType, _ := java.ParseMethodType(descriptor) // the VM has checked it
	operands := letters(siteType.Parameters...)

	switch method := target(row.Method); method.Class {
	case "java/lang/invoke/LambdaMetafactory":
		return LambdaShape(siteType.Parameters), true
	case "java/lang/invoke/StringConcatFactory":
		if len(arguments) > 0 {
			operands = withTexts(operands, pool.Text(pool.At(arguments[0]).First))
		}
		return Rehearsal{Kind: "concat", Types: operands}, true
	case "java/lang/runtime/SwitchBootstraps":
		usual := method.Name == "typeSwitch" && (operands == "LI" || operands == "TI")
		return Rehearsal{Kind: "switch"}, usual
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

// LambdaShape describes the site of a lambda that captures values of some types.
func LambdaShape(captured []java.Type) Rehearsal {
	return Rehearsal{Kind: "lambda", Types: strings.ReplaceAll(letters(captured...), "T", "L")}
}

// letters spells types as [Rehearsal.Types] does.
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
