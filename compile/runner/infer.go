package runner

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"galley/compile/trace"
	"galley/internal/diag"
	"galley/internal/project"
)

// inference works out, from a program's logs, what it has observed. Where it cannot
// know, it takes the program to have observed more.
type inference struct {
	run  *mirrorRun
	view *trace.View
	// observations are in the order of the program's first look.
	observations []trace.Key
	observed     map[trace.Key]bool
	// wrote holds the names that the program itself has opened for writing.
	wrote map[string]bool
	// reads counts how often each of the View's files was opened, and open gives, by handle,
	// those that still are.
	reads map[string]int
	open  map[string]string
	// paths gives the folders of each search path that has been seen.
	paths                       map[string][]string
	refusedReads, refusedWrites []string
	lacked                      needs
	// denied is the file that it last opened, if that was found and could not be read.
	denied      string
	readsOutput bool
	// partial says that the logs do not tell all.
	partial bool
}

func newInference(r *mirrorRun) *inference {
	w := &inference{
		run: r, view: r.view, observed: map[trace.Key]bool{}, wrote: map[string]bool{}, reads: map[string]int{},
		open: map[string]string{}, paths: map[string][]string{}, lacked: needs{},
	}
	w.observe(r.command.Program, trace.Installed)
	return w
}

func (w *inference) observe(name string, kind trace.Kind) {
	if key := (trace.Key{Name: name, Kind: kind}); !w.observed[key] {
		w.observed[key] = true
		w.observations = append(w.observations, key)
	}
}

// name gives the View's name for a path as the program wrote it.
func (w *inference) name(path string) string {
	if path = filepath.Clean(path); filepath.IsAbs(path) {
		if name, inside := w.run.folder.name(path); inside {
			return name
		}
	}
	return path
}

// look notes that the program has learnt something of a name, and reports whether
// that is a file of the View.
func (w *inference) look(name string, kind trace.Kind) bool {
	c := w.run.command
	switch base := filepath.Base(name); {
	case w.wrote[name] || base == probeName || base == gateName || strings.ContainsRune(name, 0):
		return false
	case !filepath.IsAbs(name):
	case below(name, "/dev") || below(name, c.Policy.Write...) || name == c.Constant:
		return false
	case below(name, w.run.installed...) || below(name, c.Policy.Read...) && !project.Within(w.view.Project().Root, name):
		w.observe(name, trace.Installed)
		return false
	}
	w.observe(name, trace.Presence)
	path, e := w.view.Abs(name), w.view.Find(name)
	if e.Type == trace.Denied {
		w.refuse(&w.refusedReads, path)
	}
	if e.Type != trace.Regular {
		return false
	}
	w.observe(name, kind)
	dir, tree := filepath.Dir(path), w.view.Tree()
	switch _, placed := w.run.mirror.files[path]; {
	case filepath.IsAbs(name):
		if !c.Policy.Off && !slices.Contains(w.run.granted, e.Path) {
			w.lacked[need{needGrant, dir}] = true
		}
	case placed || w.lacked[need{needFolder, dir}]:
	case tree[dir].Stamp.Exists() && !tree[path].Stamp.Exists(): // it differs in case, which kpathsea sees to
	case !tree[dir].Stamp.Exists() && e.Stamp.Size <= maxEagerBytes && len(w.view.List(dir)) <= maxFolderFiles:
		w.lacked[need{needFolder, dir}] = true
	default:
		w.lacked[need{needFile, path}] = true
	}
	return true
}

// refuse records a path that the document asked for, as against the engine's start-up.
func (w *inference) refuse(list *[]string, path string) {
	if len(w.reads) > 0 && len(*list) < maxRefusals && !slices.Contains(*list, path) {
		*list = append(*list, path)
	}
}

func (w *inference) follow(events []event) {
	for i, e := range events {
		name := w.name(e.file)
		switch e.kind {
		case searchEvent:
			w.search(e)
			var next event
			if i+1 < len(events) {
				next = events[i+1]
			}
			// LuaTeX seeks again what it has just found.
			probed := next.kind == searchEvent && len(next.names) > 0 && (filepath.Base(next.names[0]) == probeName || w.run.command.isLua() && next.names[0] == e.file)
			// A file that is found and not opened was asked for its size or date, or is
			// read by a library that keeps no log.
			if e.file != "" && !probed && w.look(name, trace.Contents) && w.run.command.TeX && (next.kind != readEvent || w.name(next.file) != name) {
				w.observe(name, trace.Size)
			}
		case readEvent:
			w.readsOutput = w.readsOutput || name == w.run.command.Output
			if w.denied = ""; e.handle == "" && i > 0 && events[i-1].kind == searchEvent && events[i-1].file != "" {
				w.denied = name
			}
			if w.look(name, trace.Contents) && e.handle != "" {
				w.reads[name]++
				w.open[e.handle] = name
			}
		case writeEvent:
			w.write(name, e.handle != "")
		case closeEvent:
			delete(w.open, e.handle)
		}
	}
}

// explainAbort accounts for the two ways in which an engine dies without a word in its log.
func (w *inference) explainAbort(result *Result) error {
	c := w.run.command
	switch log, logged := result.Files[c.jobFile(".log")]; {
	case result.Exit == 0:
	case w.readsOutput && result.Signal != "":
		return diag.Errorf(diag.CodeInvalidInput, "the document includes %s, which is the file that TeX is writing; give the included file another name", c.Output)
	case w.denied != "" && logged && !bytes.Contains(log.Data, []byte("Here is how much of")):
		log.Data = fmt.Appendf(log.Data, "\n! I can't find file `%s'.\n\n! Emergency stop.\n", w.denied)
		result.Files[c.jobFile(".log")] = log
	}
	return nil
}

func (w *inference) write(name string, opened bool) {
	switch path := w.view.Abs(name); {
	case filepath.IsAbs(name):
		if !opened && !w.run.command.Policy.Off {
			w.refuse(&w.refusedWrites, path)
		}
	case !w.run.mayWrite(name) && !project.Within(temporaryPath, path):
		w.refuse(&w.refusedWrites, path)
	case !opened && !w.run.mirror.folders[filepath.Dir(path)]:
		w.lacked[need{needEmptyFolder, filepath.Dir(path)}] = true
	}
	w.wrote[name] = w.wrote[name] || opened
}

// search notes the names that a search tried, up to the one that it found.
func (w *inference) search(e event) {
	found := w.name(e.file)
	for _, name := range e.names {
		if filepath.IsAbs(name) || strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../") {
			if w.look(w.name(name), trace.Presence); w.name(name) == found {
				return
			}
		}
	}
	for _, dir := range w.folders(e.path) {
		for _, name := range e.names {
			switch path := filepath.Join(dir, name); {
			case filepath.IsAbs(name) || strings.HasPrefix(name, "./") || strings.HasPrefix(name, "../"):
			case filepath.IsAbs(dir):
				w.observe(filepath.Dir(path), trace.Installed)
			default:
				if w.look(path, trace.Presence); path == found {
					return
				}
			}
		}
	}
}

// folders lists the single folders of a search path, and observes its trees. Those with
// "!!" are known by their ls-R files, which kpathsea opens.
func (w *inference) folders(path string) []string {
	list, known := w.paths[path]
	if known {
		return list
	}
	policy := &w.run.command.Policy
	for dir := range strings.SplitSeq(path, ":") {
		top, _, deep := strings.Cut(dir, "//")
		switch top = filepath.Clean(top); {
		case dir == "" || strings.HasPrefix(dir, "!!"):
		case !filepath.IsAbs(top):
			w.observe(top, trace.Presence)
			list = append(list, top)
		case !below(top, policy.Read...) || below(top, policy.Write...):
		case deep:
			w.observeTree(top, map[uint64]bool{})
		case w.view.Stamp(top).Exists():
			list = append(list, top)
		default:
			w.observe(top, trace.Installed)
		}
	}
	w.paths[path] = list
	return list
}

// observeTree notes the names in an installed folder and in all below it.
func (w *inference) observeTree(dir string, visited map[uint64]bool) {
	at := w.view.Stamp(dir)
	if w.observe(dir, trace.Installed); !at.IsFolder() || visited[at.Inode] {
		return
	}
	visited[at.Inode] = true
	found, _ := os.ReadDir(dir)
	for _, f := range found {
		if path := filepath.Join(dir, f.Name()); f.Name()[0] != '.' && !f.Type().IsRegular() && w.view.Stamp(path).IsFolder() {
			w.observeTree(path, visited)
		}
	}
}

// followRecorder adds the files that Lua opened, from TeX's -recorder.
func (w *inference) followRecorder(log []byte) {
	wrote, reads := w.wrote, map[string]int{}
	w.wrote = map[string]bool{}
	for line := range bytes.Lines(log) {
		switch verb, path, _ := strings.Cut(strings.TrimSuffix(string(line), "\n"), " "); verb {
		case "INPUT":
			if name := w.name(path); w.look(name, trace.Contents) {
				reads[name]++
				w.reads[name] = max(w.reads[name], reads[name])
			}
		case "OUTPUT":
			w.write(w.name(path), true)
			wrote[w.name(path)] = true
		}
	}
	w.wrote = wrote
}

// observeFonts notes the folders in which XeTeX and LuaTeX find fonts by their names.
func (w *inference) observeFonts() {
	if c := w.run.command; c.Fontconfig || c.isLua() {
		for _, dir := range append([]string{"/usr/share/fonts", "/usr/local/share/fonts"}, c.Policy.Read...) {
			if strings.EqualFold(strings.TrimPrefix(filepath.Base(dir), "."), "fonts") && !below(dir, "/var") {
				w.observeTree(dir, map[uint64]bool{})
			}
		}
	}
}

// segment gives the observations with their answers, but for those of one file.
func (w *inference) segment(except string) *trace.Segment {
	s := (*trace.Segment)(nil).Next()
	for _, key := range w.observations {
		if key.Name == except {
			continue
		}
		if key.Kind == trace.Contents && w.run.command.TeX && w.view.Find(key.Name).IsText(key.Name) {
			source := &trace.Source{Name: key.Name, Data: w.view.Find(key.Name).Bytes()}
			s.Open(source)
			s.Ended(source)
		} else {
			s.Add(w.view.Observe(key.Name, key.Kind))
		}
	}
	return s
}

// trace is that of a program that has ended.
func (w *inference) trace() trace.Trace {
	c := w.run.command
	if c.Impure || c.isLua() {
		w.observe(".", trace.AllFiles)
	}
	if w.partial {
		for _, name := range w.view.Overlaid() {
			w.observe(name, trace.Contents)
		}
	}
	t := w.segment("").Trace(c.Key(), w.view)
	t.Torn = t.Torn || w.partial || !w.steady()
	return t
}

// steady reports whether the mirror had the View's own version of each file that was sought.
func (w *inference) steady() bool {
	return !slices.ContainsFunc(w.observations, func(key trace.Key) bool {
		if key.Kind != trace.Presence {
			return false
		}
		path, e := w.view.Abs(key.Name), w.view.Find(key.Name)
		tree := w.view.Tree()
		appeared := e.Type == trace.Regular && e.Path == path && tree[filepath.Dir(path)].Stamp.Exists() && !tree[path].Stamp.Exists()
		// Some file systems give a file under a name in another case.
		return appeared && filepath.Base(path)[0] != '.' && slices.Contains(w.view.List(filepath.Dir(path)), filepath.Base(path)) || e.Type != trace.Folder && !w.view.Steady(key.Name)
	})
}
