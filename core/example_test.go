package core_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"

	"github.com/replay/replay/core"
)

const dump = "../fixtures/cores/jdk21.core.zst"

func Example() {
	image, err := core.Open(context.Background(), dump, core.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer image.Close()
	fmt.Println(image.Machine, image.Signal)

	if jvm, err := image.Module("libjvm.so"); err == nil {
		table, err := jvm.Lookup("gHotSpotVMStructs")
		fmt.Println(image.ModuleAt(table).Path, err)
	}

	_, err = image.Read(0x58, 8)
	if fault, ok := errors.AsType[*core.Fault](err); ok {
		fmt.Println(fault.Address, fault.Reason)
	}
	// Output:
	// EM_X86_64 SIGABRT
	// /opt/jdk/lib/server/libjvm.so <nil>
	// 0x58 not mapped in the process
}

func ExampleImage_WritePacked() {
	image, err := core.Open(context.Background(), dump, core.Options{Record: true})
	if err != nil {
		log.Fatal(err)
	}
	defer image.Close()
	if jvm, err := image.Module("libjvm.so"); err == nil {
		_, _ = image.Read(jvm.Base, 4)  // kept
		_, _ = image.Peek(jvm.Base, 64) // not kept
	}
	stats, err := image.WritePacked(io.Discard)
	fmt.Println(stats.MemoryBytes, err)
	// Output: 4 <nil>
}
