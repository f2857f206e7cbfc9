package mdo

// A cell that profiles the type of one value keeps two flags below the pointer.
const (
	typeNullSeen = 1
	typeConflict = 2
)

// Pointer returns the address in a cell that [Record.ClassCells] or
// [Record.MethodCells] lists, without the flags that share the cell.
func Pointer(cell uint64) uint64 { return cell &^ (typeNullSeen | typeConflict) }

func namesClass(typeCell uint64) bool {
	return typeCell&typeConflict == 0 && Pointer(typeCell) != 0
}

// ReceiverCells returns the indices of the cells that hold a receiver's class,
// counted from the start of the profile. Empty rows are left out. These are the
// only classes that JDK 8 lists in a replay file.
func (r Record) ReceiverCells() []int {
	if !r.hasReceivers() {
		return nil
	}
	var indices []int
	body, index := r.body()
	for i := r.shape.receiverRows(); i < r.shape.methodRows(); i += 2 {
		if body[i] != 0 {
			indices = append(indices, index+i)
		}
	}
	return indices
}

// ClassCells returns the indices of the cells that hold a class, in the order
// of a replay file's oops list: receivers, arguments or parameters, then the
// return value. Cells that are empty or saw conflicting types are left out.
func (r Record) ClassCells() []int {
	indices := r.ReceiverCells()
	if !r.hasValueTypes() {
		return indices
	}
	for _, argument := range r.ArgumentTypes() {
		if argument.HasClass {
			indices = append(indices, argument.Cell)
		}
	}
	if result, _ := r.ReturnType(); result.HasClass {
		indices = append(indices, result.Cell)
	}
	return indices
}

// MethodCells returns the indices of the cells that a replay file's methods
// list names: a speculative trap's method. It does not list method rows.
func (r Record) MethodCells() []int {
	if r.Tag != SpeculativeTrap {
		return nil
	}
	if body, index := r.body(); body[0] != 0 {
		return []int{index}
	}
	return nil
}
