package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/replay/replay/replay/internal/crash"
	"github.com/replay/replay/replay/internal/plain"
	"github.com/replay/replay/replay/internal/triage"
)

//go:embed page.html
var pageTemplate string

// Page writes the verdicts as one HTML page that has no script and refers to nothing outside itself.
func Page(w io.Writer, r *triage.Result) error {
	page := struct {
		Title, Tally       string
		Bugs               []bugView
		Suspicions, Errors []string
	}{Title: "JVM crashes", Suspicions: suspicions(r)}
	for i, g := range r.Groups {
		page.Bugs = append(page.Bugs, viewOf(fmt.Sprint("bug", i+1), g))
	}
	if countDeaths(r) == 1 {
		page.Title = r.Groups[0].Example.Headline()
	} else {
		page.Tally = tally(r)
	}
	for _, in := range r.Inputs {
		if in.Err != nil {
			page.Errors = append(page.Errors, in.Err.Error())
		}
	}
	// The template escapes markup. Text also spells out what would reorder or hide characters.
	t, err := template.New("page").Funcs(template.FuncMap{"text": plain.Text}).Parse(pageTemplate)
	if err != nil {
		return err
	}
	return t.Execute(w, page)
}

type bugView struct {
	*triage.Verdict
	ID            string
	Count         int
	Facts, Spread []fact
	Sections      []section
	Tree          *treeView
	Methods       []methodView
}

func viewOf(id string, g *triage.Group) bugView {
	v := g.Example
	view := bugView{Verdict: v, ID: id, Count: g.Count, Facts: facts(v), Spread: spread(g), Sections: sectionsOf(v)}
	anchors := map[string]string{}
	for i, m := range v.Profiles {
		method := shade(m)
		method.ID, method.Open = fmt.Sprintf("%s-method%d", id, i+1), i == 0
		if anchors[m.Name] == "" {
			anchors[m.Name] = method.ID
		}
		view.Methods = append(view.Methods, method)
	}
	if v.Inlining != nil {
		view.Tree = &treeView{}
		view.Tree.place(v.Inlining, nil, anchors)
	}
	return view
}

// A treeView draws an inline tree with one call to a row, so that it stays legible at any size.
type treeView struct {
	Width, Height int
	Nodes         []nodeView
}

type nodeView struct {
	*crash.Call
	X, Y, Width  int
	Label, Aside string
	Edge         string // an SVG path from the caller
	Anchor       string // of the method's bytecode
}

func (t *treeView) place(call *crash.Call, caller *nodeView, anchors map[string]string) {
	const rowHeight, boxHeight, indent, stem, charWidth, padding = 30, 22, 64, 12, 8, 8
	class, name, _ := strings.Cut(call.Method, "::")
	dot := strings.LastIndexByte(class, '.')
	n := nodeView{
		Call: call, X: 1, Y: 1 + rowHeight*len(t.Nodes), Anchor: anchors[call.Method],
		Label: plain.Text(class[dot+1:] + "::" + name), Aside: plain.Text(class[:max(dot, 0)]),
	}
	if call.Crashed {
		n.Aside = optional("%s — ", n.Aside) + crashMark
	}
	n.Width = 2*padding + charWidth*utf8.RuneCountInString(n.Label)
	if caller != nil {
		n.X = caller.X + indent
		n.Edge = fmt.Sprintf("M%d %dV%dH%d", caller.X+stem, caller.Y+boxHeight, n.Y+boxHeight/2, n.X)
	}
	t.Nodes = append(t.Nodes, n)
	t.Width = max(t.Width, n.X+n.Width+2*padding+charWidth*utf8.RuneCountInString(n.Aside))
	t.Height = n.Y + boxHeight + 1
	for _, callee := range call.Callees {
		t.place(callee, &n, anchors)
	}
}
