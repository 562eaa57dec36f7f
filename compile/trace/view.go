package trace

import (
	"maps"
	"path/filepath"
	"slices"
	"time"

	"galley/internal/project"
	"galley/internal/stamp"
)

// File is a file that is not on disk.
type File struct {
	Data     []byte
	Modified time.Time
}

// View is what a program finds around its working folder: some files laid over
// a project. A name is a clean path, absolute or relative to that folder.
type View struct {
	snapshot *Snapshot
	dir      string
	overlay  map[string]*Entry // by absolute path
}

// View lays files over the snapshot, and hides the project's files of the given
// names. dir is the working folder.
func (s *Snapshot) View(dir string, files map[string]File, hidden []string) *View {
	v := &View{snapshot: s, dir: dir, overlay: make(map[string]*Entry, len(files)+len(hidden))}
	for path, data := range s.project.AllUnsaved() {
		v.overlay[path] = &Entry{Type: Regular, data: data, loaded: true, Stamp: stamp.Stamp{Size: int64(len(data))}}
	}
	for _, name := range hidden {
		v.overlay[v.Abs(name)] = &Entry{}
	}
	return v.lay(files)
}

// With gives v with more files laid over it.
func (v *View) With(files map[string]File) *View {
	return (&View{snapshot: v.snapshot, dir: v.dir, overlay: maps.Clone(v.overlay)}).lay(files)
}

func (v *View) lay(files map[string]File) *View {
	for name, f := range files {
		path := v.Abs(name)
		v.overlay[path] = &Entry{
			Type: Regular, data: f.Data, loaded: true,
			Stamp: stamp.Stamp{Size: int64(len(f.Data)), Modified: f.Modified.UnixNano()},
		}
		for at := filepath.Dir(path); at != v.dir && v.overlay[at] == nil; at = filepath.Dir(at) {
			v.overlay[at] = &Entry{Type: Folder}
		}
	}
	return v
}

// Dir is the working folder.
func (v *View) Dir() string { return v.dir }

// Project is the project under the View.
func (v *View) Project() *project.Project { return v.snapshot.project }

// Stamp stamps a file outside the View, once for the Snapshot.
func (v *View) Stamp(path string) stamp.Stamp { return v.snapshot.stamp(path) }

// Overlaid lists the names at which the View differs from the disk, in the order of their paths.
func (v *View) Overlaid() []string {
	names := slices.Sorted(maps.Keys(v.overlay))
	for i, path := range names {
		names[i] = project.Relative(v.dir, path)
	}
	return names
}

// Abs gives the place in the project that a name stands for.
func (v *View) Abs(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(v.dir, name)
}

// Read returns the contents of a file.
func (v *View) Read(name string) ([]byte, bool) {
	e := v.Find(name)
	if e.Type != Regular || e.Path != "" && !e.IsText(name) {
		return nil, false
	}
	return e.Bytes(), true
}

// Digest identifies the contents of a file, if there is one.
func (v *View) Digest(name string) (Digest, bool) {
	e := v.Find(name)
	if e.Type != Regular {
		return Digest{}, false
	}
	return v.snapshot.digest(name, e), true
}

// Find says what stands at a name.
func (v *View) Find(name string) *Entry {
	path := v.Abs(name)
	if e, ok := v.overlay[path]; ok {
		return e
	}
	e := v.snapshot.find(path)
	if _, unsaved := v.snapshot.project.Unsaved(e.Path); unsaved { // it is named through a link, or in another case
		return v.overlay[e.Path]
	}
	return e
}

// List names, in order, the files and folders in a folder that a document may read.
func (v *View) List(name string) []string {
	dir := v.Abs(name)
	names := map[string]bool{}
	v.snapshot.mu.Lock()
	listing := v.snapshot.list(dir)
	v.snapshot.mu.Unlock()
	for _, spellings := range listing {
		for _, base := range spellings {
			if _, ok := v.snapshot.project.Readable(filepath.Join(dir, base)); ok || v.snapshot.project.NoSandbox {
				names[base] = true
			}
		}
	}
	for path, e := range v.overlay {
		if filepath.Dir(path) == dir && path != dir {
			names[filepath.Base(path)] = e.Type != Absent
		}
	}
	maps.DeleteFunc(names, func(_ string, present bool) bool { return !present })
	return slices.Sorted(maps.Keys(names))
}
