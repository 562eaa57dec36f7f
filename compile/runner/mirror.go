package runner

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"galley/compile/trace"
	"galley/internal/diag"
	"galley/internal/platform"
	"galley/internal/stamp"
)

const (
	// maxEagerBytes is the size of the largest file that is mirrored before a program has
	// asked for it. Larger ones are mostly data sets and films, and seldom pictures.
	maxEagerBytes = 32 << 20
	// maxFolderFiles is the most that a folder may have, to be mirrored whole when one of them is asked for.
	maxFolderFiles = 2000
	// maxCopiedBytes keeps the first run in a project to a few seconds, on a file system
	// that cannot clone files.
	maxCopiedBytes = 2 << 30
)

// mirror is a copy of a View in a scratch folder, which repeats the project's absolute
// path below its root. It serves one run at a time, and between runs only what differs
// is written. Its maps are keyed by the View's absolute paths.
type mirror struct {
	root, project string
	files         map[string]copied
	folders       map[string]bool
	used          time.Time
}

// original is what a file of the mirror is made from: a file on disk, or else data.
type original struct {
	path  string
	stamp stamp.Stamp
	data  []byte
}

func (o original) equal(other original) bool {
	return o.path == other.path && o.stamp == other.stamp && bytes.Equal(o.data, other.data)
}

type copied struct {
	from original
	at   stamp.Stamp
}

// layout is what a mirror is to hold.
type layout struct {
	files   map[string]original
	folders map[string]bool
}

func (l layout) addFolder(path string) {
	for ; !l.folders[path]; path = filepath.Dir(path) {
		l.folders[path] = true
	}
}

func (l layout) add(path string, e *trace.Entry) {
	if e.Type == trace.Folder {
		l.addFolder(path)
	}
	if e.Type != trace.Regular {
		delete(l.files, path)
		return
	}
	o := original{path: e.Path, stamp: e.Stamp}
	if e.Path == "" {
		o.data = e.Bytes()
	}
	l.files[path] = o
	l.addFolder(filepath.Dir(path))
}

// layOut lists the project, what programs have turned out to need besides, and the overlay.
func layOut(c *Command, needs needs) layout {
	v, tree := c.View, c.View.Tree()
	l := layout{make(map[string]original, len(tree)), map[string]bool{}}
	l.addFolder(v.Dir())
	for path, node := range tree {
		if node.Stamp.IsFolder() {
			l.addFolder(path)
		} else if node.Stamp.Size <= maxEagerBytes || c.Impure {
			l.files[path] = original{path: node.Path, stamp: node.Stamp}
		}
	}
	delete(l.files, v.Abs(c.Output)) // the last build's, which nearly no document reads
	for n := range needs {
		switch n.kind {
		case needFile:
			l.add(n.path, v.Find(n.path))
		case needFolder:
			for _, name := range v.List(n.path) {
				if e := v.Find(filepath.Join(n.path, name)); e.Stamp.Size <= maxEagerBytes {
					l.add(filepath.Join(n.path, name), e)
				}
			}
		case needEmptyFolder:
			if v.Find(n.path).Type == trace.Absent {
				l.addFolder(n.path)
			}
		case needGrant, needListing:
		}
	}
	for _, name := range v.Overlaid() {
		l.add(v.Abs(name), v.Find(name))
	}
	maps.DeleteFunc(l.files, func(path string, _ original) bool { return l.folders[path] })
	return l
}

// update makes the mirror hold l. It leaves alone the paths in own, which a parked
// program has written or removed.
func (m *mirror) update(l layout, own map[string]bool) error {
	for path, have := range m.files {
		if want, ok := l.files[path]; !own[path] && (!ok || !want.equal(have.from)) {
			if err := os.Remove(m.root + path); err != nil {
				return err
			}
			delete(m.files, path)
		}
	}
	for _, path := range slices.Backward(missingFrom(l.folders, m.folders)) {
		if os.Remove(m.root+path) == nil { // else a parked program has written there
			delete(m.folders, path)
		}
	}
	for _, path := range missingFrom(m.folders, l.folders) {
		if err := os.MkdirAll(m.root+path, 0o700); err != nil {
			return err
		}
		m.folders[path] = true
	}
	room := int64(maxCopiedBytes)
	for path, want := range l.files {
		if _, ok := m.files[path]; !ok && !own[path] {
			if err := m.place(path, want, &room); err != nil {
				return err
			}
		}
	}
	return nil
}

// missingFrom lists, in order, the paths of all that some lacks.
func missingFrom(some, all map[string]bool) (paths []string) {
	for path := range all {
		if !some[path] {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// place makes one file, and takes what it copies from room.
func (m *mirror) place(path string, o original, room *int64) error {
	to, mode := m.root+path, 0o600|fs.FileMode(o.stamp.Mode&0o100)
	var contents io.Reader = bytes.NewReader(o.data)
	if o.path != "" {
		from, err := platform.OpenNoFollow(o.path)
		if err != nil {
			return nil //nolint:nilerr // It has gone or may not be read, which the program will say if it wants it.
		}
		defer from.Close()
		if platform.Clone(from, to) {
			return errors.Join(os.Chmod(to, mode), m.record(path, o))
		}
		if *room -= o.stamp.Size; *room < 0 {
			return diag.Errorf(diag.CodeTooLarge, "the portable runner keeps a copy of the project, and %s is over the limit of %d GiB; "+
				"name a smaller folder with --project", m.project, maxCopiedBytes>>30)
		}
		contents = io.LimitReader(from, o.stamp.Size)
	}
	file, err := openFile(to, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, mode)
	if errors.Is(err, fs.ErrExist) {
		return nil // two names differ only in case, and this file system has one file for both
	} else if err != nil {
		return err
	}
	_, err = io.Copy(file, contents)
	return errors.Join(err, file.Close(), m.record(path, o))
}

// record gives a new file its original's time, and notes how it stands.
func (m *mirror) record(path string, o original) error {
	err := os.Chtimes(m.root+path, time.Time{}, time.Unix(0, max(o.stamp.Modified, 0)))
	m.files[path] = copied{o, stamp.Settled(m.root+path, 0)}
	return err
}

// difference is what a program has done to a mirror.
type difference struct {
	// written are regular files, and made is all else that is new.
	written, made, removed []string
	// unreadable says that a folder could not be listed.
	unreadable bool
}

func (m *mirror) scan() (d difference) {
	seen := make(map[string]bool, len(m.files)+len(m.folders))
	_ = filepath.WalkDir(m.root, func(full string, f fs.DirEntry, err error) error {
		path := filepath.Join("/", strings.TrimPrefix(full, m.root))
		switch have, placed := m.files[path]; {
		case err != nil:
			d.unreadable = true
		case f.IsDir() && m.folders[path]:
			seen[path] = true
		case !f.Type().IsRegular():
			d.made = append(d.made, path)
		default:
			if seen[path] = placed; !placed || stamp.Settled(full, 0) != have.at {
				d.written = append(d.written, path)
			}
		}
		return nil
	})
	for path := range m.files {
		if !seen[path] {
			d.removed = append(d.removed, path)
		}
	}
	maps.DeleteFunc(m.folders, func(path string, _ bool) bool { return !seen[path] })
	return d
}

// undo takes out all that a program has left, and reports whether the mirror can serve again.
func (m *mirror) undo(d difference) bool {
	for _, path := range slices.Concat(d.made, d.written, d.removed) {
		if delete(m.files, path); os.RemoveAll(m.root+path) != nil {
			return false
		}
	}
	return !d.unreadable
}
