package document

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"galley/internal/diag"
	"galley/internal/lazy"
	"galley/internal/project"
	"galley/internal/stamp"
)

const (
	// minChangeAge is how old a change must be before what was read is kept.
	minChangeAge = 50 * time.Millisecond
	// maxFolders bounds a search for roots. The Linux tree has 6,000 folders.
	maxFolders = 100_000
)

// What was read from disk outlives a request, and is checked against the disk
// by each request that uses it.
var (
	summaryCache stamp.Memo[*summary]
	contentCache stamp.Memo[*content]
	folderCache  stamp.Memo[*folder]
	overlaySeed  = maphash.MakeSeed()
)

// Forget drops what no request has used for idle, and reports whether there was any.
func Forget(idle time.Duration) bool {
	summaries, contents, folders := summaryCache.Forget(idle), contentCache.Forget(idle), folderCache.Forget(idle)
	return summaries || contents || folders
}

// folder is a listing, with names in lexical order.
type folder struct {
	files   map[string]bool
	tex     []string
	folders []string
}

func (f *folder) empty() bool { return len(f.files)+len(f.folders) == 0 }

func readFolder(dir string) (*folder, error) {
	entries, err := os.ReadDir(dir)
	listing := &folder{files: map[string]bool{}}
	for _, entry := range entries {
		name := entry.Name()
		switch {
		case entry.IsDir():
			if !project.Skips(name) {
				listing.folders = append(listing.folders, name)
			}
		case entry.Type().IsRegular() || entry.Type()&fs.ModeSymlink != 0:
			listing.files[name] = true
			if KindOf(name) == Text && name[0] != '.' {
				listing.tex = append(listing.tex, name)
			}
		}
	}
	return listing, err
}

// finder is one request's view of the project. It looks at each file once.
type finder struct {
	overlay   Overlay
	project   *project.Project
	options   Options
	folders   map[string]*folder
	resolved  map[string]string
	summaries map[string]*summary
	trees     map[treeKey]*tree
	settings  map[string]*settings
	workDirs  map[string]string
	warnings  []diag.Diagnostic
	// moved makes exists answer as it will after that move.
	moved move
	// err is the first fault that makes any answer unsafe.
	err error
}

func newFinder(p *project.Project, overlay Overlay) *finder {
	return &finder{
		overlay: func(path string) ([]byte, bool) {
			if overlay != nil {
				if data, ok := overlay(path); ok {
					return data, true
				}
			}
			return p.Unsaved(path)
		},
		project:   p,
		folders:   map[string]*folder{},
		summaries: map[string]*summary{},
		settings:  map[string]*settings{},
	}
}

func (f *finder) fail(err error) { f.err = cmp.Or(f.err, err) }

// list gives an empty listing for a folder that is missing or unreadable.
func (f *finder) list(dir string) *folder {
	return lazy.Entry(&f.folders, dir, func() *folder {
		listing, _ := folderCache.Get(dir, stamp.Settled(dir, minChangeAge), func() (*folder, error) { return readFolder(dir) })
		return listing
	})
}

func (f *finder) exists(path string) bool {
	path = f.moved.origin(path)
	if f.list(filepath.Dir(path)).files[filepath.Base(path)] {
		return true
	}
	_, unsaved := f.overlay(path)
	return unsaved
}

// resolve gives a file's path without links, or "" if a document may not read it.
func (f *finder) resolve(path string) string {
	return lazy.Entry(&f.resolved, path, func() string {
		if resolved, ok := f.project.Readable(path); ok {
			return resolved
		}
		return ""
	})
}

// summary is empty for a file that a document could not read. A search for roots
// meets every file of the project, so it keeps none of their text.
func (f *finder) summary(path string) *summary {
	return lazy.Entry(&f.summaries, path, func() *summary {
		s, err := cached(f, &summaryCache, path, func(_ string, data []byte) (*summary, error) { return summarizeText(string(data)), nil })
		if err != nil {
			return &summary{err: err}
		}
		return s
	})
}

// cached gives what parse makes of a file or of its overlay. It calls parse, with
// the file's name in the project, only when the content has changed.
func cached[T any](f *finder, memo *stamp.Memo[*T], path string, parse func(name string, data []byte) (*T, error)) (*T, error) {
	resolved := cmp.Or(f.resolve(path), path)
	name := f.project.Rel(resolved)
	key := f.project.Root + "\x00" + name
	data, ok := f.overlay(path)
	if !ok {
		data, ok = f.project.Unsaved(resolved) // the document may name it through a link
	}
	if ok {
		content := stamp.Stamp{Inode: maphash.Bytes(overlaySeed, data), Size: int64(len(data)), Mode: 1}
		return memo.Get(key+"\x00overlay", content, func() (*T, error) { return parse(name, bytes.Clone(data)) })
	}
	var onDisk stamp.Stamp // matches nothing that another caller was allowed to read
	if f.resolve(path) != "" {
		onDisk = stamp.Settled(resolved, minChangeAge)
	}
	return memo.Get(key, onDisk, func() (*T, error) {
		data, err := f.project.ReadFile(resolved)
		if err != nil {
			return nil, err
		}
		return parse(name, data)
	})
}

// eachFolder visits dir, and the folders below each one for which visit is true.
func (f *finder) eachFolder(dir string, visit func(dir string) bool) {
	if len(f.folders) > maxFolders {
		f.fail(diag.Errorf(diag.CodeTooLarge, "the search for a document passed the limit of %d folders; name the root file", maxFolders))
		return
	}
	if !visit(dir) || f.project.Flat {
		return
	}
	for _, name := range f.list(dir).folders {
		f.eachFolder(filepath.Join(dir, name), visit)
	}
}

// upwards lists dir and the folders above it, as far as the project's.
func (f *finder) upwards(dir string) []string {
	dirs := []string{dir}
	for dir != f.project.Root && project.Within(f.project.Root, dir) {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	return dirs
}

func (f *finder) relative(paths []string) []string {
	names := make([]string, len(paths))
	for i, path := range paths {
		names[i] = f.project.Rel(path)
	}
	return names
}
