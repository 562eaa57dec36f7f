package project

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"galley/internal/diag"
	"galley/internal/platform"
)

// MaxSourceBytes bounds a source file read whole. A long book's chapter is
// under 1 MiB.
const MaxSourceBytes = 32 << 20

// Within reports whether path is dir or lies below it. Both must be clean.
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// From gives a clean path that counts from dir, unless it is absolute.
func From(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Relative is the inverse of From, for two absolute paths.
func Relative(dir, path string) string {
	rel, _ := filepath.Rel(dir, path)
	return rel
}

// Stem drops a path's extension.
func Stem(path string) string { return strings.TrimSuffix(path, filepath.Ext(path)) }

// Abs makes a path that is relative to the project absolute. It checks nothing.
func (p *Project) Abs(path string) string { return From(p.Root, path) }

// Rel gives the name by which results call a file: relative to the project if
// it is inside, else absolute.
func (p *Project) Rel(path string) string {
	path = p.Abs(path)
	if !Within(p.Root, path) {
		return path
	}
	return Relative(p.Root, path)
}

// Resolve turns a path from a caller or a document into an absolute one with no
// links. It refuses paths that leave the project, by a link too, and dotfiles.
// The file need not exist.
func (p *Project) Resolve(path string) (string, error) {
	if strings.ContainsRune(path, 0) {
		return "", diag.Errorf(diag.CodeInvalidInput, "the path %q holds a NUL byte", path)
	}
	resolved := realPath(p.Abs(path))
	if resolved == nowhere {
		return "", diag.Errorf(diag.CodeInvalidInput, "%s leads through more than %d links; look for a loop", path, maxLinks)
	}
	if !Within(p.Root, resolved) {
		return "", diag.Errorf(diag.CodeOutsideProject, "%s is outside the project %s", path, p.Root)
	}
	if reason := p.excluded(resolved); reason != "" {
		return "", diag.Errorf(diag.CodeOutsideProject, "%s is not part of the project: %s", path, reason)
	}
	return resolved, nil
}

// ReadFile reads a regular file that a document may read.
func (p *Project) ReadFile(path string) ([]byte, error) {
	resolved, ok := p.Readable(path)
	if !ok {
		return nil, diag.Errorf(diag.CodeOutsideProject, "%s is not part of the project %s; add it with --allow-read", path, p.Root)
	}
	if data, ok := p.unsaved[resolved]; ok {
		return bytes.Clone(data), nil
	}
	f, err := platform.OpenNoFollow(resolved)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, platform.ErrNotDir) {
		return nil, diag.Errorf(diag.CodeNotFound, "%s does not exist", p.Rel(path))
	}
	if err != nil {
		return nil, diag.Errorf(diag.CodeInvalidInput, "cannot read %s: %v", p.Rel(path), errors.Unwrap(err))
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, diag.Errorf(diag.CodeInvalidInput, "%s is not a regular file", p.Rel(path))
	case info.Size() > MaxSourceBytes:
		return nil, diag.Errorf(diag.CodeTooLarge, "%s is over the limit of %d MiB for a source file", p.Rel(path), MaxSourceBytes>>20)
	}
	return io.ReadAll(io.LimitReader(f, MaxSourceBytes))
}

// Skips reports whether a search of a project's files leaves out the folders of this name.
func Skips(folder string) bool { return isHidden(folder) || folder == "node_modules" }

// Walk calls visit with the project-relative name of each file at or below dir,
// in lexical order. It leaves out dotfiles, node_modules and links that lead
// out of the project, and follows no link to a folder. visit may return
// fs.SkipAll.
func (p *Project) Walk(dir string, visit func(rel string) error) error {
	start := p.Abs(dir)
	return filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil && path == start:
			return err
		case err != nil:
			return nil //nolint:nilerr // One unreadable folder must not hide the rest.
		case entry.IsDir():
			if path != start && (p.Flat || Skips(entry.Name())) {
				return fs.SkipDir
			}
			return nil
		case path != start && isHidden(entry.Name()):
			return nil
		case !entry.Type().IsRegular():
			resolved, ok := p.Readable(path)
			if info, err := os.Stat(resolved); !ok || err != nil || !info.Mode().IsRegular() {
				return nil //nolint:nilerr // A dangling link is no file.
			}
		}
		return visit(p.Rel(path))
	})
}

// Folders lists an absolute folder and those below it that Walk enters, up to most in all.
func (p *Project) Folders(start string, most int) (list []string) {
	_ = filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || !entry.IsDir():
		case len(list) == most:
			return fs.SkipAll
		case path != start && (p.Flat || Skips(entry.Name())):
			return fs.SkipDir
		default:
			list = append(list, path)
		}
		return nil //nolint:nilerr // One unreadable folder must not hide the rest.
	})
	return list
}
