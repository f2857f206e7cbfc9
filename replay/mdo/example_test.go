package mdo_test

import (
	"fmt"

	"github.com/replay/replay/replay/mdo"
)

func ExampleRecords() {
	// A branch at bci 9 and a virtual call at bci 14, as JDK 25 writes them.
	cells := []uint64{
		0x90007, 25, 0x50, 75,
		0xe0005, 15, 0x7f0010, 45, 0x7f0020, 15,
	}
	classes := map[int]string{6: "Credit", 8: "Debit"} // the replay file's oops list

	for record, err := range mdo.Records(cells, mdo.Shape{WordSize: 8, TypeProfileWidth: 2}) {
		if err != nil {
			fmt.Println(err)
			break
		}
		count, _ := record.ExecutionCount()
		fmt.Printf("bci %d: %v, ran %d times\n", record.BCI, record.Tag, count)
		if taken, ok := record.TakenProbability(); ok {
			fmt.Println("  taken", taken)
		}
		if types := record.TypeProfile(); types.Rows != nil {
			for _, row := range types.Rows {
				fmt.Println(" ", classes[row.Cell], row.Probability)
			}
			fmt.Println("  others", types.NotRecorded)
		}
	}
	// Output:
	// bci 9: branch, ran 100 times
	//   taken 0.25
	// bci 14: virtual-call, ran 75 times
	//   Credit 0.6
	//   Debit 0.2
	//   others 0.2
}

func ExampleInferShapes() {
	// The branch jumps 0x2c bytes, over a type check: 11 cells of 4 bytes.
	cells := []uint64{0x10007, 1, 0x2c, 1, 0x50004, 0, 0, 0x8010, 1, 0, 0, 0x90002, 2}

	shapes, damaged := mdo.InferShapes([]mdo.Sample{{Cells: cells}})
	fmt.Println(len(shapes), damaged)
	fmt.Println(shapes[0].WordSize, shapes[0].TypeProfileWidth, shapes[0].NonProfiledCount, shapes[0].NarrowHeader)
	// Output:
	// 1 0
	// 4 2 true true
}

func ExampleRecord_TrapReason() {
	cells := []uint64{0x8000000600500007, 5, 0x20, 5984}
	for record := range mdo.Records(cells, mdo.Shape{WordSize: 8}) {
		fmt.Println(record.BCI, record.TrapReason(), record.Trap.Recompiled())
	}
	// Output: 80 unstable_if true
}
