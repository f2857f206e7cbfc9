package replay

import (
	"math"
	"strconv"
	"strings"
)

func (f *StaticField) write(w *writer) {
	w.raw(f.Keyword())
	w.class(f.Class)
	w.name(f.Name)
	w.name(f.Signature)
	switch v := f.Value; v.Kind {
	case Integer:
		w.number(v.Number)
	case Float, Double:
		w.float(v)
	case Null:
		w.null(strings.HasPrefix(f.Signature, "["))
	case Array:
		w.number(v.Number)
		if v.Class.Name != "" {
			w.name(v.Class.Name)
		}
	case Instance:
		w.name(v.Class.Name)
	case String:
		w.quoted(v)
		if w.Faults.GluedStrings {
			return
		}
	}
	w.end()
}

func (w *writer) null(isArray bool) {
	switch {
	case !w.BlankNull:
		w.raw(" null")
	case isArray:
		w.raw(" -1")
	default:
		w.raw(" ")
	}
}

// float returns the value of a Float or a Double.
func (v Value) float() float64 {
	if v.Kind == Float {
		return float64(math.Float32frombits(uint32(v.Number)))
	}
	return math.Float64frombits(uint64(v.Number))
}

func (w *writer) float(v Value) {
	if w.Faults.FloatBits {
		w.number(v.Number)
		return
	}
	value := v.float()
	if math.IsNaN(value) {
		w.raw(" " + spellNaN(math.Float64bits(value)))
		return
	}
	text := strconv.FormatFloat(value, 'g', -1, 64)
	// The VM reads a float as a double and then rounds again, which a few short forms do not survive.
	if short := strconv.FormatFloat(value, 'g', -1, 32); v.Kind == Float {
		if back, _ := strconv.ParseFloat(short, 64); float64(float32(back)) == value {
			text = short
		}
	}
	w.raw(" ")
	w.raw(text)
	if !strings.ContainsAny(text, ".eI") {
		w.raw(".0") // so that it cannot be taken for a bit pattern
	}
}

func (w *writer) quoted(v Value) {
	w.raw(" ")
	start := len(w.text)
	w.raw(`"`)
	for _, unit := range v.Text {
		switch {
		case !w.Faults.Escapes:
			w.text = appendStringUnit(w.text, unit)
		case v.Latin1 && unit > math.MaxInt8:
			w.text = appendEscaped(w.text, math.MaxUint16) // the VM sign-extends the byte
		default:
			w.text = appendEscaped(w.text, unit)
		}
	}
	w.raw(`"`)
	if w.Faults.GluedStrings {
		w.cut(w.Faults.CutStrings, start, maxPiece)
	} else {
		w.cut(w.Faults.CutStrings, start, maxPiece-len("\n"))
	}
}
