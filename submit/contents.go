package submit

import (
	"cmp"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"galley/compile/preview"
	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/latex"
	"galley/internal/lazy"
	"galley/internal/project"
)

const (
	// maxBundleBytes bounds the files, which are held in memory. arXiv takes a small part of it.
	maxBundleBytes = 1 << 30
	// aboveFolder stands in an archive for "..", and outsideFolder for a folder that a source names in full.
	aboveFolder, outsideFolder = "parent", "outside"
)

var (
	// toolInputs are read by BibTeX and the index programs, and remade is what TeX and they write for themselves.
	toolInputs = strings.Fields(".bib .bst .ist .xdy .mst")
	remade     = slices.Concat(document.PassEndings, document.ToolLogEndings, strings.Fields(".log .xml .fls .cut .ist .xdy .bib"))
	// searchVariable matches the variables by which TeX finds files that a stranger's TeX would not.
	searchVariable = lazy.Regexp(`^(\w+INPUTS|\w+FONTS|TEXFONTMAPS|TEXPICTS|OSFONTDIR|TEXMFHOME|TEXMFLOCAL|TEXMFAUXTREES)=`)
	licenceNotice  = lazy.Regexp(`(?i)copyright|licen[cs]e|\(c\) *\d{4}|generated with the docstrip`)
)

// member is a file that may go into an archive.
type member struct {
	data []byte
	// from is where it was read, or "" for a generated file.
	from string
	// asWritten says that it is somebody else's package, which keeps its comments.
	asWritten bool
	// isSource says that it is the writer's TeX, which has lost its comments.
	isSource bool
	// converted says that it was made from an EPS file.
	converted bool
	// keepsMetadata says why a picture does, if so.
	keepsMetadata string
}

// packing chooses the contents of an archive. Its top is the folder that TeX runs in.
type packing struct {
	preview.Build
	model   *document.Model
	members map[string]member
	// moved gives, for a path that the sources may spell, its name in the archive.
	moved map[string]string
	// converted pairs the ends of the arguments that name EPS files with those for their PDFs.
	converted []string
	listed    listed
	// edited stands in for the files whose skipped branches are emptied, by path.
	edited map[string][]byte
	bytes  int
	hidden unprinted
	// emptied names the macros that have lost their text, kept those that could not, and untried the cuts that were left.
	emptied, kept, untried []string
}

// gatherMembers lists all that TeX may need. A file that is found on a search path is there
// under each name that it may be asked for by, and the proof shows which.
func gatherMembers(built preview.Build, model *document.Model, edited map[string][]byte, hidden unprinted) (*packing, error) {
	k := &packing{Build: built, model: model, members: map[string]member{}, moved: map[string]string{}, listed: listedFiles(model), edited: edited, hidden: hidden}
	folders := k.searchedFolders()
	// A file's own place goes before a name that a search gives another.
	for _, searched := range []bool{false, true} {
		for _, input := range built.Inputs {
			names := k.ownNames(input)
			if searched {
				names = searchNames(input, folders)
			}
			if err := k.add(input, names); err != nil {
				return nil, err
			}
		}
	}
	job, stem := built.Document.JobName(), project.Stem(filepath.Base(built.Document.Root))
	for name, data := range built.Aux {
		if rest, ok := strings.CutPrefix(name, job+"."); ok && built.Document.Job != "" {
			name = stem + "." + rest
		}
		if name = k.below(name); !slices.Contains(remade, path.Ext(name)) && !isHidden(name) {
			k.members[name] = member{data: data}
		}
	}
	for name, m := range k.members {
		// arXiv converts no picture, so the PDF that epstopdf made takes the place of its source.
		if stem, ok := strings.CutSuffix(name, "-eps-converted-to.pdf"); ok && k.members[stem+".pdf"].data == nil {
			m.converted = true
			k.members[stem+".pdf"], k.converted = m, append(k.converted, "/"+path.Base(stem)+".eps}", "/"+path.Base(stem)+".pdf}", "{"+path.Base(stem)+".eps}", "{"+path.Base(stem)+".pdf}")
			delete(k.members, name)
			delete(k.members, stem+".eps")
		}
	}
	k.clean()
	return k, nil
}

func isHidden(name string) bool { return strings.Contains("/"+name, "/.") }

// below gives the name in the archive for a path from its top.
func (k *packing) below(rel string) string {
	name := strings.ReplaceAll(rel, "../", aboveFolder+"/")
	if name != rel {
		k.moved[rel] = name
	}
	return name
}

// ownNames gives the names for a file that a source reaches by its path.
func (k *packing) ownNames(input string) []string {
	if _, readable := k.Project.Readable(input); !readable {
		return nil
	}
	rel, _ := filepath.Rel(k.Document.WorkDir(), input)
	if project.Within(k.Project.Root, input) {
		k.moved[input] = k.below(rel)
		if isHidden(k.moved[input]) && project.IsTeXInput(k.Project.Rel(input)) { // arXiv deletes dot folders
			k.moved[input] = strings.ReplaceAll("/"+k.moved[input], "/.", "/dot-")[1:]
			k.moved[rel] = k.moved[input]
		}
	} else {
		k.moved[input] = path.Join(outsideFolder, filepath.Base(filepath.Dir(input)), filepath.Base(input))
		k.moved[rel] = k.moved[input]
	}
	return []string{k.moved[input]}
}

// searchedFolders gives those that TeX searches here and would not elsewhere. One that ends in "//" has those below it.
func (k *packing) searchedFolders() []string {
	folders := slices.Clone(k.Document.TeXInputs)
	if k.Document.SearchDir != "" {
		folders = append(folders, k.Document.SearchDir)
	}
	for _, more := range k.Document.Tools.Paths {
		folders = append(folders, more...)
	}
	home := k.Project.Getenv("HOME")
	// TEXMFLOCAL, where Debian and TeX Live have it, is no part of the distribution either.
	env := append(slices.Clip(k.Project.Env), "TEXMFLOCAL=/usr/local/share/texmf:/usr/local/texlive/texmf-local")
	if k.Project.Getenv("TEXMFHOME") == "" {
		env = append(env, "TEXMFHOME=~/texmf:~/Library/texmf")
	}
	for _, pair := range slices.Concat(env, k.Document.Tools.Env) {
		name, value, _ := strings.Cut(pair, "=")
		for _, folder := range filepath.SplitList(strings.NewReplacer("{", "", "}", "", ",", ":", "!!", "").Replace(value)) {
			if !searchVariable().MatchString(pair) || folder == "" {
				continue
			}
			deep := strings.HasSuffix(folder, "//") || strings.HasPrefix(name, "TEXMF")
			if rest, ok := strings.CutPrefix(folder, "~"); ok {
				folder = home + rest
			}
			folder = project.From(k.Document.WorkDir(), folder)
			real, _ := filepath.EvalSymlinks(folder) // one that is not there holds nothing
			for _, spelling := range []string{filepath.Clean(folder), real} {
				if deep && spelling != "" {
					spelling += "//"
				}
				folders = append(folders, spelling)
			}
		}
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return folder == "" })
}

// searchNames gives the names by which a search may have found a file.
func searchNames(input string, folders []string) (names []string) {
	for _, folder := range folders {
		if dir := filepath.Clean(folder); project.Within(dir, input) {
			name, _ := filepath.Rel(dir, input)
			for more := true; more; _, name, more = strings.Cut(name, "/") {
				if names = append(names, name); !strings.HasSuffix(folder, "//") {
					break
				}
			}
		}
	}
	return names
}

func (k *packing) add(input string, names []string) error {
	names = slices.DeleteFunc(names, func(name string) bool { _, taken := k.members[name]; return taken || isHidden(name) })
	if len(names) == 0 || slices.Contains(toolInputs, filepath.Ext(input)) && !k.listed.has(input) {
		return nil
	}
	// The build has read the file, so it is one that the document may read.
	info, err := os.Stat(input)
	if err != nil || !info.Mode().IsRegular() {
		return diag.Errorf(diag.CodeConflict, "%s went away while the bundle was made; try again", k.Project.Rel(input))
	}
	if k.bytes += int(info.Size()); k.bytes > maxBundleBytes {
		return diag.Errorf(diag.CodeTooLarge, "the files of %s are over the limit of %d MiB for a bundle", k.Root, maxBundleBytes>>20)
	}
	real, readable := k.Project.Readable(input)
	if !readable && project.Within(k.Project.Root, input) {
		return nil
	}
	data, isEdited := k.edited[input]
	if !isEdited {
		data, err = os.ReadFile(real)
	}
	for _, name := range names {
		k.members[name] = member{data: data, from: input}
	}
	return err
}

// listed holds the base names of the files that a document prints as they are.
type listed map[string]bool

func (l listed) has(file string) bool { return l[filepath.Base(file)] }

func listedFiles(model *document.Model) listed {
	return filesNamedBy(model, "lstinputlisting", "verbatiminput", "VerbatimInput", "BVerbatimInput", "inputminted", "verbatimtabinput")
}

func filesNamedBy(model *document.Model, commands ...string) listed {
	names := listed{}
	for _, file := range model.Files {
		for c := range file.Commands(commands...) {
			for _, name := range []string{path.Base(c.Arg(0)), path.Base(c.Arg(1))} {
				names[name], names[name+".tex"] = true, true
			}
		}
	}
	return names
}

// isLicensed reports whether a file is somebody else's class or package.
func isLicensed(name, text string) bool {
	const opening = 4096 // bytes, within which a notice stands
	kind := document.KindOf(name)
	return (kind == document.Package || kind == document.PackagePart) && licenceNotice().MatchString(text[:min(len(text), opening)])
}

// clean takes the comments out of the sources, and makes them stand alone.
func (k *packing) clean() {
	s, emptied := newStripper(k.model, k.Log), map[string]bool{}
	for name, m := range k.members {
		if path.Ext(name) == ".bbl" && k.hidden.fields && privateInList().Match(m.data) {
			m.data, emptied["the references' annotation and file fields"] = privateInList().ReplaceAll(m.data, nil), true
			k.members[name] = m
		}
		if m.from == "" || k.listed.has(name) || !document.IsTeX(name) && k.model.File(m.from) == nil && !strings.HasSuffix(name, "_tex") {
			continue
		}
		text := string(m.data)
		if m.asWritten = isLicensed(name, text); !m.asWritten {
			m.isSource = true
			text = k.hidden.blank(s.strip(text), s.definitions.Parse, emptied)
			text = strings.NewReplacer(k.converted...).Replace(k.withMovedPaths(text, s.definitions))
		}
		if m.from == k.Document.Root && k.Document.Pretex != "" {
			text = s.strip(k.Document.Pretex+"%\n") + strings.TrimPrefix(text, "\ufeff")
		}
		m.data = []byte(text)
		k.members[name] = m
	}
	k.emptied = slices.Sorted(maps.Keys(emptied))
}

// leavesTop matches a path that starts an argument, and leads up, from the root of the disk or through a dot folder.
var leavesTop = lazy.Regexp(`(?:[{="]|\\input )\s*((?:(?:\./)?\.\./|/\w|(?:[\w.-]+/)*\.[\w-]+/)[^{}\\#,"\]\s]*)`)

// withMovedPaths rewrites the paths that lead out of the archive's top, or their folders.
func (k *packing) withMovedPaths(text string, definitions *latex.Definitions) string {
	var out strings.Builder
	var scan *latex.File
	at, paths := 0, slices.Sorted(maps.Keys(k.moved))
	for _, match := range leavesTop().FindAllStringSubmatchIndex(text, -1) {
		if scan == nil {
			scan = definitions.Parse(text)
		}
		written := strings.TrimPrefix(text[match[2]:match[3]], "./")
		for _, from := range paths {
			rest, begins := strings.CutPrefix(from, written)
			if to, ends := strings.CutSuffix(k.moved[from], rest); begins && ends && scan.Tokens[scan.TokenAt(match[2])].Kind != latex.Verbatim {
				out.WriteString(text[at:match[2]] + cmp.Or(to, "./"))
				at = match[3]
				break
			}
		}
	}
	return out.String() + text[at:]
}
