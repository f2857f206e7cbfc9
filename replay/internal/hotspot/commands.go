package hotspot

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
)

const (
	matcherType     = "TypedMethodOptionMatcher"
	maxCommandKinds = 1 << 8
)

// How a command's pattern compares a name: the VM's modes are bits, but for anyName.
const (
	namePrefix = 1 << iota
	nameSuffix
	anyName
)

// CompileCommand is a command that the VM had parsed, from an option or from a file.
type CompileCommand struct {
	Name    string // such as "dontinline"
	pattern string // such as "java/util/*.get(I)I"

	vm      *VM
	matcher layout.Object
}

// CompileCommands returns the VM's compile commands of the wanted kinds, in the order given. It fails
// if it finds none at all, since an empty list cannot be told from one of another shape.
func (vm *VM) CompileCommands(wanted func(name string) bool) []CompileCommand {
	if !vm.Has(matcherType) {
		layout.Failf("their layout is not known for this JVM")
	}
	from, to, err := vm.Library.Data()
	if err != nil {
		layout.Fail(err)
	}
	names := vm.commandNames(from, to)
	var heads []core.Address
	for at, word := range vm.scan(from, to) {
		if (word < vm.Library.Base || word >= to) && vm.looksLikeMatcher(word, len(names)) {
			heads = append(heads, vm.Pointer(at)) // read, so that a packed core keeps it
		}
	}
	if len(heads) != 1 {
		layout.Failf("their list was not found: %d of the VM's variables look like it, and not one", len(heads))
	}
	var list []CompileCommand
	for m := range Chain(vm.At(matcherType, heads[0]), "_next") {
		if !vm.looksLikeMatcher(m.Address, len(names)) {
			layout.Failf("the one at %v is damaged or absent", m.Address)
		}
		if !wanted(names[m.Int("_option")]) {
			vm.maskPattern(m)
			continue
		}
		pattern := vm.namePattern(m, "_class_name", "_class_mode")
		pattern += "." + vm.namePattern(m, "_method_name", "_method_mode")
		if signature := m.Pointer("_signature"); signature != 0 {
			pattern += vm.Symbol(signature)
		}
		list = append(list, CompileCommand{Name: names[m.Int("_option")], pattern: pattern, vm: vm, matcher: m})
	}
	slices.Reverse(list)
	return list
}

// commandNames finds the VM's table of names by its first two. Their numbers differ between builds.
func (vm *VM) commandNames(from, to core.Address) (names []string) {
	step := int64(vm.Image.PointerSize)
	says := func(text string) func(core.Address) bool {
		return func(at core.Address) bool {
			if at < vm.Library.Base || at >= from {
				return false
			}
			got, _ := vm.Image.Peek(at, len(text)+1) // nil if absent
			return len(got) > len(text) && string(got[:len(text)]) == text && got[len(text)] == 0
		}
	}
	isFirst, isSecond := says("help"), says("quiet")
	for at, word := range vm.scan(from, to) {
		if !isFirst(word) || !vm.ReadIf(at.Add(step), isSecond) {
			continue
		}
		for i := range int64(maxCommandKinds) {
			name := vm.Text(vm.Pointer(at.Add(i*step)), maxNameLength)
			if name == "unknown" {
				return names
			}
			names = append(names, name)
		}
		break
	}
	layout.Failf("the table of their names was not found in the dump")
	return nil
}

func (vm *VM) namePattern(matcher layout.Object, nameField, modeField string) string {
	name, mode := vm.Symbol(matcher.Pointer(nameField)), matcher.Int(modeField)
	if mode == anyName {
		return "*"
	}
	if mode&nameSuffix != 0 {
		name = "*" + name
	}
	if mode&namePrefix != 0 {
		name += "*"
	}
	return name
}

// maskPattern makes a packed core hold a command that looks like one still, with filler for its names.
func (vm *VM) maskPattern(matcher layout.Object) {
	matcher.Int("_class_mode")
	matcher.Int("_method_mode")
	for _, field := range []string{"_class_name", "_method_name", "_signature"} {
		symbol := vm.symbol.At(matcher.Pointer(field))
		if symbol.IsNull() {
			continue
		}
		text, _ := vm.peekSymbol(symbol.Address)
		filler := []byte(text)
		for i, b := range filler {
			if b != '*' && b != '(' {
				filler[i] = 'x'
			}
		}
		symbol.Uint("_length")
		vm.Image.Substitute(symbol.AddressOf("_body"), filler)
	}
}

// looksLikeMatcher tests memory that may be anything, so a packed core keeps none of it.
func (vm *VM) looksLikeMatcher(at core.Address, kinds int) bool {
	const firstSetting = 2 // help and quiet are about no method
	if at == 0 || at%core.Address(vm.Image.PointerSize) != 0 || !vm.Image.Mapped(at) {
		return false
	}
	m := vm.At(matcherType, at)
	peek := func(field string) uint64 {
		raw, err := vm.Image.Peek(m.AddressOf(field), m.Field(field).Width())
		if err != nil {
			return math.MaxUint64
		}
		return vm.Decode(raw)
	}
	isName := func(nameField, modeField string) bool {
		mode := peek(modeField)
		if mode > anyName {
			return false
		}
		name, ok := vm.peekSymbol(core.Address(peek(nameField)))
		return ok && (mode == anyName) == (name == "*" || name == "")
	}
	if option := peek("_option"); option < firstSetting || option >= uint64(kinds) ||
		!isName("_class_name", "_class_mode") || !isName("_method_name", "_method_mode") {
		return false
	}
	signature := core.Address(peek("_signature"))
	text, _ := vm.peekSymbol(signature)
	return signature == 0 || strings.HasPrefix(text, "(")
}

// peekSymbol returns what may be a symbol, if it could be a word of a command.
func (vm *VM) peekSymbol(at core.Address) (string, bool) {
	const longestWord = 1 << 10
	symbol := vm.symbol.At(at)
	length, err := vm.Image.Peek(symbol.AddressOf("_length"), 2)
	if err != nil || vm.Decode(length) > longestWord {
		return "", false
	}
	text, err := vm.Image.Peek(symbol.AddressOf("_body"), int(vm.Decode(length)))
	endsWord := func(b byte) bool { return b <= ' ' || b == ',' || b == '.' }
	return string(text), err == nil && !slices.ContainsFunc(text, endsWord)
}

// String spells a command that steers a compilation as -XX:CompileCommand takes it.
// The VM keeps the value's type apart, so any command not named here is taken for a switch.
func (c CompileCommand) String() string {
	at, command := c.matcher.AddressOf("_u"), c.Name+","+c.pattern
	switch c.Name {
	case "MemLimit":
		if limit := c.vm.Int(at, c.vm.Image.PointerSize); limit < 0 {
			return command + "," + strconv.FormatInt(-limit, 10) + "~crash"
		}
		fallthrough
	case "MaxNodeLimit":
		return command + "," + strconv.FormatInt(c.vm.Int(at, c.vm.Image.PointerSize), 10)
	case "CompileThresholdScaling":
		return command + "," + strconv.FormatFloat(math.Float64frombits(c.vm.Uint(at, 8)), 'f', 9, 64)
	case "ControlIntrinsic", "DisableIntrinsic":
		return command + "," + strings.ReplaceAll(c.vm.Text(c.vm.Pointer(at), maxFlagText), " ", ",")
	}
	if c.vm.Uint(at, 1) == 0 {
		return command + ",false"
	}
	return command
}
