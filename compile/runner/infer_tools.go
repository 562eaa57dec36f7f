package runner

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"galley/compile/trace"
	"galley/internal/lazy"
	"galley/internal/project"
)

// This file infers what the programs did that keep no log of kpathsea's: some of the
// tools between passes, and all that TeX runs by itself.

// searchers find all their files through kpathsea, or are told of them.
var searchers = strings.Fields("bibtex bibtex8 bibtexu pbibtex upbibtex makeindex mendex upmendex dvips dvipdfmx xdvipdfmx")

// converters read only the files that their command lines name.
var converters = strings.Fields("repstopdf epstopdf extractbb pygmentize kpsewhich makeindex mkdir rm which")

var (
	biberSource = lazy.Regexp(`(?m)(?:Looking for \w+ file|Cannot find|Found \w+ data source|Config file is|Globbing data source) '(.+)'`)
	shellEscape = lazy.Regexp(`(?m)^runsystem\((.*)\)\.\.\.executed`)
	commandWord = lazy.Regexp(`"([^"]+)"|'([^']+)'|([^\s"'=<>|;&{}]+)`)
)

// tool adds what a program other than TeX may have read without a word.
func (w *inference) tool(result *Result) {
	c := w.run.command
	stems := map[string]bool{}
	for _, arg := range c.Args[1:] {
		name := w.name(arg)
		if _, written := result.Files[name]; !written && !strings.HasPrefix(arg, "-") {
			if stems[name], stems[project.Stem(name)] = true, true; w.view.Find(name).Type == trace.Regular {
				w.look(name, trace.Contents)
				if c.Args[0] == "makeindex" {
					w.look(project.Stem(name)+".mst", trace.Contents)
				}
			}
		}
	}
	switch {
	case slices.Contains(searchers, c.Args[0]):
	case c.Args[0] == "biber":
		w.biber(result)
	default:
		if strings.HasSuffix(c.Args[0], "indy") {
			clear(stems) // it reads its list and its styles, and no other file of the job's
		}
		w.observe(".", trace.DataFiles)
		// Other tools' logs and pictures hold the time, so two tools would rerun each other.
		for _, name := range w.view.Overlaid() {
			ext := filepath.Ext(name)
			if _, written := result.Files[name]; !written && (ext == ".xdy" || ext == ".bib" || stems[project.Stem(name)] && !strings.HasSuffix(ext, "g") && ext != ".pdf") {
				w.look(name, trace.Contents)
			}
		}
	}
}

func (w *inference) biber(result *Result) {
	path := ".:" + w.getenv("BIBINPUTS")
	w.look("biber.conf", trace.Contents)
	for name, log := range result.Files {
		if filepath.Ext(name) != ".blg" {
			continue
		}
		for _, m := range biberSource().FindAllSubmatch(log.Data, -1) {
			if source := string(m[1]); strings.ContainsAny(source, "*?[{") {
				w.observe(".", trace.DataFiles)
			} else {
				w.search(event{names: []string{source}, path: path})
				w.look(w.name(source), trace.Contents)
			}
		}
	}
}

// children shares out, among the commands in TeX's log, the files that TeX did not write.
// A file is taken to come from the commands that name it, or else from any of them.
func (w *inference) children(result *Result) (children []*Child) {
	c := w.run.command
	var commands []string
	for _, m := range shellEscape().FindAllSubmatch(result.Files[c.jobFile(".log")].Data, -1) {
		commands = append(commands, string(m[1]))
	}
	commands = slices.Compact(slices.Sorted(slices.Values(commands)))
	if len(commands) == 0 && !c.Impure {
		return nil
	}
	for _, command := range commands {
		if path := w.closedProgram(command); path != "" && len(children) < maxRefusals {
			children = append(children, &Child{Refused: []string{path}})
		}
		for _, name := range w.namedIn(command, result) {
			if _, written := result.Files[name]; !written {
				w.look(name, trace.Contents)
			}
		}
	}
	byCommands := map[string]*Child{}
	for _, name := range slices.Sorted(maps.Keys(result.Files)) {
		if w.wrote[name] || strings.HasPrefix(name, c.jobFile(".synctex")) {
			continue
		}
		makers := commands
		for _, part := range []string{project.Stem(name), name} {
			if naming := slices.DeleteFunc(slices.Clone(commands), func(command string) bool { return !strings.Contains(command, part) }); len(naming) > 0 {
				makers = naming
			}
		}
		key := strings.Join(makers, "\n")
		if byCommands[key] == nil {
			byCommands[key] = w.child(makers, result)
			children = append(children, byCommands[key])
		}
		byCommands[key].Wrote = append(byCommands[key].Wrote, name)
	}
	return children
}

func (w *inference) getenv(name string) string {
	return project.Caller{Env: w.run.command.Env}.Getenv(name)
}

// closedProgram gives the program of a shell command, if the sandbox does not let it run.
func (w *inference) closedProgram(command string) string {
	program, _, _ := strings.Cut(strings.TrimSpace(command), " ")
	path := project.FindProgram(w.getenv("PATH"), program)
	if target, err := filepath.EvalSymlinks(path); path == "" || err != nil || w.run.command.Policy.Off || below(target, w.run.granted...) {
		return ""
	}
	return path
}

// namedIn lists the files, of the View or of the run's own, that a shell command names.
func (w *inference) namedIn(command string, result *Result) (names []string) {
	for _, m := range commandWord().FindAllStringSubmatch(command, -1) {
		name := w.name(m[1] + m[2] + m[3])
		if _, written := result.Files[name]; written || w.view.Find(name).Type == trace.Regular {
			names = append(names, name)
		}
	}
	return names
}

// child says what some commands may have read.
func (w *inference) child(commands []string, result *Result) *Child {
	child, anything, typesets := &Child{}, len(commands) == 0, false
	observe := func(name string, kind trace.Kind) {
		child.Observed = append(child.Observed, w.view.Observe(name, kind))
	}
	for _, command := range commands {
		program, _, _ := strings.Cut(strings.TrimSpace(command), " ")
		anything = anything || !slices.Contains(converters, program) || strings.ContainsAny(command, ";|`$")
		typesets = typesets || strings.HasSuffix(program, "latex")
		for _, name := range w.namedIn(command, result) {
			if _, written := result.Files[name]; written {
				child.Read = append(child.Read, name)
			} else {
				observe(name, trace.Contents)
			}
		}
	}
	if anything {
		observe(".", trace.DataFiles)
		for _, path := range slices.Sorted(maps.Keys(w.run.mirror.files)) {
			if name, _ := filepath.Rel(w.view.Dir(), path); filepath.Ext(name) == ".tex" && !w.wrote[name] {
				observe(name, trace.Contents)
			}
		}
	}
	for _, key := range w.observations {
		if typesets && key.Kind == trace.Installed { // it loads what its parent does
			observe(key.Name, key.Kind)
		}
	}
	return child
}
