package layout_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/replay/replay/core"
	"github.com/replay/replay/layout"
)

func open(overlay *layout.File) *layout.Reader {
	image, err := core.Open(context.Background(), "../fixtures/cores/jdk25.core.zst", core.Options{})
	if err != nil {
		log.Fatal(err)
	}
	library, err := image.Module("libjvm.so")
	if err != nil {
		log.Fatal(err)
	}
	reader, err := layout.ForHotSpot(image, library, overlay)
	if err != nil {
		log.Fatal(err)
	}
	return reader
}

// A walk from a static field to the name of a class.
func ExampleGet() {
	vm := open(nil)
	name, err := layout.Get(func() []byte {
		symbol := vm.Statics("vmClasses").Follow("Object", "Klass").Follow("_name", "Symbol")
		return vm.Bytes(symbol.AddressOf("_body"), int(symbol.Uint("_length")))
	})
	fmt.Println(vm.Version, string(name), err)
	// Output: 25.0.2 java/lang/Object <nil>
}

// Built-in fields follow the field that they count from.
func ExampleParse() {
	overlay, err := layout.Parse(
		"mine.json",
		strings.NewReader(`{"type": "ciEnv", "fields": [{"name": "_task", "offset": 120}]}`),
	)
	if err != nil {
		log.Fatal(err)
	}
	env := open(overlay).Type("ciEnv")
	for _, name := range []string{"_task", "_factory"} {
		fmt.Println(name, env.Field(name).Offset, env.Field(name).Origin)
	}
	// Output:
	// _task 120 mine.json
	// _factory 64 built-in
}
