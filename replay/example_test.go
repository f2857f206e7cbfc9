package replay_test

import (
	"fmt"
	"log"
	"strings"

	"github.com/replay/replay/replay"
)

func ExampleRead() {
	doc, err := replay.Read(strings.NewReader("staticfield Shop RATE F 1069547520\ncompile Shop price (I)J -1 4\n"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(doc.Compile().Method)
	for _, problem := range doc.Check(nil) {
		fmt.Printf("line %d: %s\n", problem.Line, problem.Message)
	}
	fmt.Printf("%s", doc.Repair(nil))
	// Output:
	// Shop::price
	// line 1: Shop.RATE is written as its bit pattern, which a JVM reads as the number 1069547520 and not as 1.5
	// staticfield Shop RATE F 1.5
	// compile Shop price (I)J -1 4
}

func ExampleCompare() {
	a, _ := replay.Read(strings.NewReader("instanceKlass Shop\nstaticfield Shop LIMIT I 10\n"))
	b, _ := replay.Read(strings.NewReader("staticfield Shop LIMIT I 20\ninstanceKlass Shop\n"))
	for _, d := range replay.Compare(a, b) {
		fmt.Println(d.Keyword, d.Subject, d.A, d.B)
	}
	// Output: staticfield Shop.LIMIT 10 20
}

func ExampleFile_Bytes() {
	shop := replay.Class{Name: "com/example/Shop"}
	file := replay.File{Lines: []replay.Line{
		&replay.InstanceKlass{Class: shop},
		&replay.Compile{
			Method:   replay.Method{Class: shop, Name: "price", Signature: "(I)J"},
			EntryBCI: replay.NormalEntry,
			Level:    4,
		},
	}}
	fmt.Printf("%s", file.Bytes())
	// Output:
	// instanceKlass com/example/Shop
	// compile com/example/Shop price (I)J -1 4
}

func ExampleParsePattern() {
	pattern, err := replay.ParsePattern("java.lang.*::length")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(
		pattern.Matches(replay.Method{Class: replay.Class{Name: "java/lang/String"}, Name: "length", Signature: "()I"}),
	)
	// Output: true
}
