package engine

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"galley/internal/project"
)

// Digest identifies contents.
type Digest = [sha256.Size]byte

// Stamp is what stat says of a file. The zero Stamp is a missing file.
type Stamp struct {
	Inode             uint64
	Size              int64
	Modified, Changed int64
	Mode              uint32
}

// clockTick is more than the step of the clock that stamps files. A file that
// changed within it could change again and keep its stamp.
const clockTick = 20 * time.Millisecond

func stampOf(path string) Stamp {
	var st unix.Stat_t
	if unix.Stat(path, &st) != nil {
		return Stamp{}
	}
	s := Stamp{st.Ino, st.Size, st.Mtim.Nano(), st.Ctim.Nano(), st.Mode}
	// Whole seconds betray a file system that keeps nothing finer.
	tick := clockTick
	if st.Ctim.Nsec == 0 {
		tick = 2 * time.Second
	}
	if now := time.Now(); now.Sub(time.Unix(0, s.Changed)).Abs() < tick {
		s.Changed = -now.UnixNano() // equals no other stamp
	}
	return s
}

func (s Stamp) exists() bool   { return s.Mode != 0 }
func (s Stamp) isFolder() bool { return s.Mode&unix.S_IFMT == unix.S_IFDIR }
func (s Stamp) isFile() bool   { return s.Mode&unix.S_IFMT == unix.S_IFREG }

// presence is what stands at a name.
type presence uint8

const (
	absent presence = iota
	isFile
	isFolder
	barred // a file that the document may not read
)

// entry is one name of a View. Its contents are read at most once.
type entry struct {
	presence presence
	// path is the real file, or "" for one of the overlay.
	path  string
	stamp Stamp

	mu     sync.Mutex
	data   []byte
	loaded bool
	digest *Digest
}

// isText reports whether the entry is a file that TeX might read line by line.
func (e *entry) isText(name string) bool {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".pdf", ".png", ".jpg", ".jpeg", ".jp2", ".jb2", ".bmp", ".eps", ".ps", ".mps", ".gz", ".xdv", ".dvi", ".icc", ".icm",
		".otf", ".ttf", ".ttc", ".pfb", ".tfm", ".ofm", ".vf", ".pk", ".tec", ".fmt", ".so":
		return false
	}
	return e.presence == isFile && e.stamp.Size <= project.MaxSourceBytes
}

func (e *entry) bytes() []byte {
	e.mu.Lock()
	defer e.mu.Unlock()
	if !e.loaded {
		// An unreadable file fails again, with its cause, when the program opens it.
		e.data, _ = os.ReadFile(e.path)
		e.loaded = true
	}
	return e.data
}

// Snapshot is the disk as one build sees it: each file is looked at once, so an
// edit during the build belongs wholly to the next.
type Snapshot struct {
	project *project.Project
	digests *memo[Digest]

	mu       sync.Mutex
	entries  map[string]*entry
	listings map[string]map[string][]string // folder -> lower-case name -> names
	stamps   map[string]Stamp
}

// Snapshot begins a look at a project.
func (p *Pool) Snapshot(proj *project.Project) *Snapshot { return newSnapshot(proj, &p.digests) }

func newSnapshot(proj *project.Project, digests *memo[Digest]) *Snapshot {
	return &Snapshot{
		project: proj, digests: digests,
		entries: map[string]*entry{}, listings: map[string]map[string][]string{}, stamps: map[string]Stamp{},
	}
}

// Fresh reports whether all that was looked at so far is still the same on disk.
func (s *Snapshot) Fresh() bool {
	s.mu.Lock()
	entries, stamps := maps.Clone(s.entries), maps.Clone(s.stamps)
	s.mu.Unlock()
	now := newSnapshot(s.project, s.digests)
	for path, was := range entries {
		is := now.find(path)
		if is.presence != was.presence {
			return false
		}
		if is.presence == isFile && is.stamp != was.stamp && (!was.isText(path) || !bytes.Equal(is.bytes(), was.bytes())) {
			return false
		}
	}
	for path, was := range stamps {
		if is := stampOf(path); is != was && (!is.isFolder() || !was.isFolder()) {
			return false
		}
	}
	return true
}

func (s *Snapshot) stamp(path string) Stamp {
	s.mu.Lock()
	defer s.mu.Unlock()
	stamp, ok := s.stamps[path]
	if !ok {
		stamp = stampOf(path)
		s.stamps[path] = stamp
	}
	return stamp
}

// find looks for an absolute path. Like TeX Live, it settles for a name that
// differs in case alone.
func (s *Snapshot) find(path string) *entry {
	s.mu.Lock()
	defer s.mu.Unlock()
	if e, ok := s.entries[path]; ok {
		return e
	}
	e := &entry{}
	s.entries[path] = e
	dir, base := filepath.Dir(path), filepath.Base(path)
	if listing := s.list(dir); listing != nil && path != "/" {
		names := listing[strings.ToLower(base)]
		if len(names) == 0 {
			return e
		}
		if exact := stampOf(path); !exact.exists() {
			if path = filepath.Join(dir, names[0]); !stampOf(path).isFile() {
				return e
			}
		}
	}
	var readable bool
	e.path, readable = s.project.Readable(path)
	switch e.stamp = stampOf(e.path); {
	case e.stamp.isFolder():
		e.presence = isFolder
	case !e.stamp.exists():
	case e.stamp.isFile() && (readable || s.project.NoSandbox):
		e.presence = isFile
	default:
		e.presence = barred
	}
	return e
}

// list returns nil for a folder that may be there, but cannot be listed. s.mu is held.
func (s *Snapshot) list(dir string) map[string][]string {
	listing, ok := s.listings[dir]
	if ok {
		return listing
	}
	if found, err := os.ReadDir(dir); err == nil || errors.Is(err, fs.ErrNotExist) {
		listing = make(map[string][]string, len(found))
		for _, f := range found {
			lower := strings.ToLower(f.Name())
			listing[lower] = append(listing[lower], f.Name())
		}
	}
	s.listings[dir] = listing
	return listing
}

func (s *Snapshot) digest(name string, e *entry) Digest {
	if e.path == "" || e.isText(name) {
		e.bytes()
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.digest == nil && e.loaded {
		e.digest = new(sha256.Sum256(e.data))
	} else if e.digest == nil {
		e.digest = new(s.digests.get(e.path, e.stamp, func() (sum Digest) {
			if f, err := os.Open(e.path); err == nil {
				defer f.Close()
				h := sha256.New()
				_, _ = io.Copy(h, f) // a short read gives a digest that will not match
				h.Sum(sum[:0])
			}
			return sum
		}))
	}
	return *e.digest
}

func (s *Snapshot) namesDigest(dir string, stamp Stamp) Digest {
	return s.digests.get(dir, stamp, func() (sum Digest) {
		found, _ := os.ReadDir(dir)
		h := sha256.New()
		for _, f := range found {
			_, _ = io.WriteString(h, f.Name()+"/")
		}
		h.Sum(sum[:0])
		return sum
	})
}

// memo remembers a fact about each file for as long as its stamp holds.
type memo[T any] struct {
	mu    sync.Mutex
	facts map[string]fact[T]
}

type fact[T any] struct {
	stamp Stamp
	value T
}

// memoFiles is several times the files of a large book with all its packages.
const memoFiles = 20000

func (m *memo[T]) get(path string, stamp Stamp, find func() T) T {
	m.mu.Lock()
	known, ok := m.facts[path]
	m.mu.Unlock()
	if ok && known.stamp == stamp {
		return known.value
	}
	value := find()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.facts == nil || len(m.facts) >= memoFiles {
		m.facts = map[string]fact[T]{}
	}
	m.facts[path] = fact[T]{stamp, value}
	return value
}
