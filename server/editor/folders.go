package editor

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/history"
	"galley/internal/platform"
	"galley/internal/project"
	"galley/internal/source"
	"galley/internal/stamp"
	"galley/server/op"
)

// codeNotRestorable refuses to delete, unasked, what the history could not bring back.
const codeNotRestorable = "not_restorable"

var folderOp = &op.Op[filePath, filePath]{
	Name:    "editor/folder",
	Summary: "Create a folder",
	Writes:  true,
	Run: func(_ context.Context, c *op.Call, in filePath) (filePath, error) {
		dir, err := c.Project.Resolve(in.Path)
		if err == nil && c.Project.Flat {
			_, err = c.Project.Resolve(filepath.Join(dir, "file"))
		}
		if err != nil {
			return filePath{}, err
		}
		rel := c.Project.Rel(dir)
		if _, err := os.Lstat(dir); err == nil {
			return filePath{}, diag.Errorf(diag.CodeConflict, "%s already exists", rel)
		}
		return filePath{rel}, inProject(c.Project, "create", rel, func(root *os.Root) error { return root.MkdirAll(rel, 0o777) })
	},
}

// inProject changes the disk where the history has nothing to record.
func inProject(p *project.Project, verb, rel string, change func(*os.Root) error) error {
	root, err := os.OpenRoot(p.Root)
	if err == nil {
		defer root.Close()
		err = change(root)
	}
	if err != nil {
		return diag.Errorf(diag.CodeInvalidInput, "cannot %s %s: %v", verb, rel, platform.Cause(err))
	}
	return nil
}

type moveInput struct {
	filePath
	To string `json:"to" jsonschema:"the new path, or a folder to move into"`
}

type moveResult struct {
	filePath
	// References counts the names that were changed to follow, and Files the files that hold them.
	References int `json:"references"`
	Files      int `json:"files"`
	// Left are places that still seem to give the old name.
	Left []document.Place `json:"left,omitempty"`
}

var moveOp = &op.Op[moveInput, moveResult]{
	Name:    "editor/move",
	Summary: "Rename a file or a folder, never over another, and make the names that lead to it follow",
	Writes:  true,
	Run: func(_ context.Context, c *op.Call, in moveInput) (out moveResult, err error) {
		p := c.Project
		from, to := p.Abs(in.Path), p.Abs(in.To)
		if !strings.EqualFold(from, to) && (stamp.Of(to).IsFolder() || strings.HasSuffix(in.To, "/") && !stamp.Of(from).IsFolder()) {
			to = filepath.Join(to, filepath.Base(from))
		}
		move, err := history.Move{From: p.Rel(from), To: p.Rel(to)}.Check(p)
		out.Path = cmp.Or(move.To, p.Rel(from))
		if err != nil || move == (history.Move{}) {
			return out, err
		}
		relinked := document.Relink(p, move.From, move.To, nil)
		var changes []source.Change
		for _, file := range relinked.Files {
			change, err := file.Source.Apply(file.Edits)
			if err != nil {
				return out, err
			}
			changes, out.References = append(changes, change), out.References+len(file.Edits)
		}
		out.Files, out.Left = len(changes), relinked.Left
		_, err = write(c, history.Step{Kind: history.KindEdit, Summary: "Rename " + move.From + " to " + move.To, Move: move}, changes...)
		return out, err
	},
}

type deleteInput struct {
	filePath
	ForGood bool `json:"forGood,omitempty" jsonschema:"also delete what the history cannot keep"`
}

var deleteOp = &op.Op[deleteInput, struct{}]{
	Name:    "editor/delete",
	Summary: "Delete a file or a folder; the history keeps it",
	Writes:  true,
	Run: func(ctx context.Context, c *op.Call, in deleteInput) (out struct{}, err error) {
		p := c.Project
		// A link is deleted itself, wherever it leads.
		dir, err := p.Resolve(filepath.Dir(p.Abs(in.Path)))
		if err != nil {
			return out, err
		}
		path := filepath.Join(dir, filepath.Base(p.Abs(in.Path)))
		if _, err := p.Resolve(path); err != nil {
			return out, err
		}
		rel := p.Rel(path)
		removal, err := removalOf(ctx, p, path)
		if err != nil {
			return out, err
		}
		if len(removal.lost) > 0 && !in.ForGood {
			return out, diag.Errorf(codeNotRestorable, "the history cannot keep %s", listSome(removal.lost))
		}
		if _, err := write(c, history.Step{Kind: history.KindFiles, Summary: "Delete " + rel}, removal.kept...); err != nil {
			return out, err
		}
		// Only what was seen is removed, so a file that has come since stays, with its folder.
		return out, inProject(p, "delete", rel, func(root *os.Root) (err error) {
			for _, name := range slices.Backward(removal.rest) {
				err = cmp.Or(err, root.Remove(name))
			}
			return err
		})
	},
}

// removal is what deleting a file or a folder takes.
type removal struct {
	// kept goes through the history, and rest, which has each folder before its content, does not.
	kept []source.Change
	rest []string
	// lost describes the part of rest that someone might miss.
	lost []string
}

func removalOf(ctx context.Context, p *project.Project, start string) (r removal, err error) {
	var size int64
	err = filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		rel, why := p.Rel(path), ""
		_, excluded := p.Resolve(path)
		switch {
		case entry.IsDir() || slices.Contains([]string{".DS_Store", ".gitkeep", ".keep"}, entry.Name()):
		case !info.Mode().IsRegular():
			why = "not a plain file"
		case excluded != nil:
			why = "hidden"
		case info.Size() > project.MaxSourceBytes || size+info.Size() > maxStepBytes || len(r.kept) == maxStepFiles:
			why = "too large"
		default:
			data, err := p.ReadFile(path)
			r.kept, size = append(r.kept, source.Change{Path: rel, Version: source.Version(data), Delete: true}), size+info.Size()
			return cmp.Or(err, ctx.Err())
		}
		r.rest = append(r.rest, rel)
		if why != "" {
			r.lost = append(r.lost, rel+" ("+why+")")
		}
		return ctx.Err()
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = diag.Errorf(diag.CodeNotFound, "%s does not exist", p.Rel(start))
	}
	return r, err
}

// listSome names the first few of a list, and counts the others.
func listSome(names []string) string {
	const most = 3
	if len(names) <= most {
		return strings.Join(names, ", ")
	}
	return strings.Join(names[:most], ", ") + " and " + diag.Plural(len(names)-most, "other file")
}
