package figure

import (
	"slices"
	"strings"

	"galley/internal/document"
	"galley/internal/latex"
	"galley/internal/project"
	"galley/internal/source"
)

// Environments lists the outermost environments of a file that can be previewed alone.
func Environments(file *latex.File) (found []latex.Environment) {
	end := 0
	for _, env := range file.Environments() {
		switch strings.TrimSuffix(env.Name, "*") {
		case "figure", "table", "wrapfigure", "wraptable", "tikzpicture", "tikzcd", "circuitikz", "forest", "pspicture":
			if env.Closed && env.From >= end {
				found, end = append(found, env), env.To
			}
		}
	}
	return found
}

// readPlace finds where in its file the figure stands, and takes the code from
// there unless the request has its own.
func (r *Request) readPlace(p *project.Project) error {
	src, err := source.Read(p, r.File)
	if err != nil {
		return invalid("file: %v", err)
	}
	file := latex.Parse(src.Text)
	if r.Code != "" {
		r.Line = min(r.Line, file.LineCount()+1) // an editor may be ahead of the disk
	}
	if r.Line < 1 || r.Line > file.LineCount()+1 {
		return invalid("%s has no line %d", p.Rel(r.File), r.Line)
	}
	line := file.LineSpan(r.Line)
	around := Environments(file)
	// Any other environment serves, such as a tabular or a minipage.
	for _, env := range slices.Backward(file.Environments()) {
		if env.Closed && env.Name != "document" && env.Name != "frame" && r.Code == "" {
			around = append(around, env)
		}
	}
	at := slices.IndexFunc(around, func(env latex.Environment) bool { return env.From < line.To && line.From < env.To })
	switch r.offset = line.From; {
	case at >= 0:
		r.offset = around[at].From
	case r.Code == "":
		return invalid("no figure stands at line %d of %s; name a line from its \\begin to its \\end", r.Line, p.Rel(r.File))
	}
	if r.Code == "" {
		// The code keeps its lines and columns.
		first, column := file.Position(r.offset)
		r.Code = strings.Repeat("\n", first-1) + strings.Repeat(" ", column-1) + file.Text(around[at].Span)
	}
	return nil
}

// place is an offset in a file of the paper.
type place struct {
	file   *document.File
	offset int
}

// placeIn finds where in a paper the figure belongs: at the line that was named,
// where its file is read, or at the end of the chapter that was named.
func (r *Request) placeIn(p *project.Project, model *document.Model) (_ place, found bool) {
	fileAt := func(path string) *document.File {
		for _, f := range model.Files {
			if resolved, _ := p.Resolve(f.Path); resolved == path { // what cannot be resolved is no match
				return f
			}
		}
		return nil
	}
	if r.Batch {
		return place{}, false // a baseline depends on the paper's start alone
	}
	switch own := fileAt(r.Origin); {
	case r.Line > 0 && own == nil:
		own = document.LoadAround(p, r.Origin, nil).File(r.Origin)
		return place{own, r.offset}, own != nil
	case r.Line > 0 || own != nil && own.InBody:
		return place{own, r.offset}, true
	}
	named, _ := p.Resolve(r.Document) // Find has accepted it
	if chapter := fileAt(named); chapter != nil && chapter.InBody {
		return place{chapter, chapter.Body().To}, true
	}
	return place{}, false
}
