package runner

import (
	"errors"
	"math"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"galley/compile/trace"
	"galley/internal/platform/sandbox"
)

// checkpoint is a process that waits in a file call, and all that is needed to
// carry on from there.
type checkpoint struct {
	state
	key trace.Digest
	// work is what the Clock read when it was taken.
	work     time.Duration
	owner    string
	tree     *processTree
	process  *process
	position Position
	reusable bool
	// root is the scratch folder of the run that it was taken from.
	root        string
	descriptors []descriptor
	registers   *registers
	// forking lets one copy be made at a time.
	forking sync.Mutex

	// One that cannot be copied keeps its folder and its unanswered call.
	folder *folder
	call   *sandbox.Call

	// The pool's lock guards these.
	used   time.Time
	memory int64
}

// saved is a written file at a checkpoint. Later checkpoints share its chunks.
type saved struct {
	chunks   [][]byte
	size     int64
	modified time.Time
	// open says that the program could still write to it.
	open bool
}

// descriptor is an open file. A forked process shares its offset with the
// original, so a copy that runs must get its own.
type descriptor struct {
	number int
	// name is a file of the program's own or, if inView, of the View. path is an
	// installed file. With neither, it is the working folder.
	name, path string
	inView     bool
	flags      int
	offset     int64
}

var errUncopyable = errors.New("the process holds something that cannot be copied")

// checkpoint forks the program where it waits. If that interrupted the call, the
// program will make it again. The checkpoint is nil if none could be taken.
func (r *run) checkpoint(position Position, reusable bool) (c *checkpoint, interrupted bool) {
	descriptors, err := r.openFiles()
	if err == nil {
		err = r.saveWritten(descriptors)
	}
	if err != nil || r.mayHaveLostWrites() || !r.tree.hold() {
		return nil, false
	}
	c = r.seal(position, reusable)
	c.descriptors = descriptors
	c.registers, err = fork(r.process.pid, nil, "", func(pid int) (err error) {
		r.tree.register(pid, nil)
		c.process, err = adopt(pid)
		return err
	})
	if err != nil {
		// A debugger may be attached, or the system out of processes. If the call
		// was interrupted after all, its answer is dropped and the program asks again.
		r.unforkable = true
		c.discard()
		return nil, false
	}
	r.latest, r.repeating = c, true
	r.pool.keep(c)
	return c, true
}

// seal closes the run's history, and returns a checkpoint that lacks a process.
func (r *run) seal(position Position, reusable bool) *checkpoint {
	c := &checkpoint{state: r.clone(), key: r.key, owner: r.plan.Owner, tree: r.tree, position: position, reusable: reusable, root: r.folder.root}
	if r.plan.Lines != "" && position.Name != r.plan.Lines {
		c.owner = ""
	}
	c.cpu, c.work = r.cpu+r.process.cpu(), r.workDone()
	r.history = r.history.Next()
	return c
}

// park turns the run itself into a checkpoint.
func (r *run) park(call *sandbox.Call) bool {
	if r.unforkable || r.mayHaveLostWrites() {
		r.process.signal(unix.SIGKILL)
		return true
	}
	c := r.seal(Position{}, true)
	c.process, c.folder, c.call = r.process, r.folder, call
	r.tree.register(r.process.pid, nil)
	r.over = true
	r.pool.keep(c)
	close(r.parked)
	return true
}

func (c *checkpoint) discard() {
	c.tree.end(c.process)
	if c.folder != nil {
		_ = os.RemoveAll(c.folder.root)
	}
}

// openFiles lists the program's descriptors that a copy must open anew.
func (r *run) openFiles() ([]descriptor, error) {
	dir, err := os.Open(procPath(r.process.pid, "fd"))
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	numbers, err := dir.Readdirnames(0)
	if err != nil {
		return nil, err
	}
	if !r.inWorkingDir() {
		return nil, errUncopyable
	}
	list := []descriptor{{number: cwdFD}}
	for _, number := range numbers {
		d := descriptor{}
		d.number, _ = strconv.Atoi(number)
		link := procPath(r.process.pid, "fd/"+number)
		h, inView := r.handles[d.number]
		var st unix.Stat_t
		if err := unix.Stat(link, &st); err != nil {
			return nil, err
		}
		switch kind := st.Mode & unix.S_IFMT; {
		case d.number == cwdFD || kind == unix.S_IFCHR && !inView:
			continue
		case inView && r.owns(h.name) && h.source == nil, !inView && (kind != unix.S_IFREG || st.Nlink == 0):
			return nil, errUncopyable // such as a pipe to a child that still runs
		}
		info, err := os.ReadFile(procPath(r.process.pid, "fdinfo/"+number))
		if err != nil {
			return nil, err
		}
		d.offset, d.flags = procField(info, "pos:", 10), int(procField(info, "flags:", 8))&(unix.O_ACCMODE|unix.O_APPEND|unix.O_CLOEXEC)
		if d.name, d.inView = h.name, inView; !inView {
			path, _ := os.Readlink(link)
			if name, inside := r.folder.name(path); inside && r.owns(name) {
				d.name = name
			} else if d.path = path; inside || d.flags&unix.O_ACCMODE != unix.O_RDONLY || !strings.HasPrefix(path, "/") {
				return nil, errUncopyable
			}
		}
		list = append(list, d)
	}
	return list, nil
}

// saveWritten brings r.written up to date, reading only what may have changed.
func (r *run) saveWritten(open []descriptor) error {
	for name, was := range r.written {
		if was != nil && !was.open {
			continue
		}
		is := &saved{}
		keep := int64(math.MaxInt64)
		for _, d := range open {
			if d.name == name && !d.inView && d.flags&unix.O_ACCMODE != unix.O_RDONLY {
				is.open = true
				if lowest, ok := r.rewound[d.number]; ok {
					keep = min(keep, lowest)
				}
			}
		}
		if was != nil && is.open && r.command.TeX { // only its seeks are heard
			for _, chunk := range was.chunks {
				if chunk = chunk[:min(int64(len(chunk)), keep-is.size)]; len(chunk) > 0 {
					is.chunks, is.size = append(is.chunks, chunk), is.size+int64(len(chunk))
				}
			}
		}
		rest, err := r.folder.read(name, is.size, math.MaxInt64)
		if errors.Is(err, os.ErrNotExist) { // an open that failed
			delete(r.written, name)
			continue
		} else if err != nil {
			return err
		}
		is.chunks, is.size, is.modified = append(is.chunks, rest.Data), is.size+int64(len(rest.Data)), rest.Modified
		r.written[name] = is
	}
	r.resetRewound(open)
	return nil
}

// resetRewound forgets past seeks, but for a descriptor that stands before the
// end of its file and so will write over what follows.
func (r *run) resetRewound(open []descriptor) {
	clear(r.rewound)
	for _, d := range open {
		if s := r.written[d.name]; s != nil && d.flags&unix.O_APPEND == 0 && d.offset < s.size {
			r.rewound[d.number] = d.offset
		}
	}
}
