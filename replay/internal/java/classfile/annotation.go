package classfile

// deepestAnnotation is far above what any program nests.
const deepestAnnotation = 100

// A textElement is an element of an annotation whose value is a string.
type textElement struct{ name, value Index }

// annotationElements reads those of one annotation, and returns the ones that are strings.
func (r *cursor) annotationElements(depth int) (texts []textElement) {
	for n := r.u2(); n > 0 && r.err == nil; n-- {
		name := r.index()
		if text := r.elementValue(depth); text != 0 {
			texts = append(texts, textElement{name: name, value: text})
		}
	}
	return texts
}

// elementValue reads one, and returns its constant if it is a string.
func (r *cursor) elementValue(depth int) Index {
	if depth > deepestAnnotation {
		r.fail("annotations are nested more than %d deep", deepestAnnotation)
	}
	switch r.uint(1) {
	case 's':
		return r.index()
	case 'e':
		r.u4()
	case '@':
		r.index()
		r.annotationElements(depth + 1)
	case '[':
		for n := r.u2(); n > 0 && r.err == nil; n-- {
			r.elementValue(depth + 1)
		}
	default:
		r.index()
	}
	return 0
}
