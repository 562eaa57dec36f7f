package submit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"galley/check"
	"galley/compile"
	"galley/compile/preview"
	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/lazy"
	"galley/internal/project"
)

// The codes of a bundle's notes.
const (
	CodeOutsideFile   = "outside_file"
	CodeCommentsKept  = "comments_kept"
	CodeUnprintedText = "unprinted_text"
	CodeBranchKept    = "branch_kept"
	CodeMetadataKept  = "metadata_kept"
	CodeArxivRule     = "arxiv_rule"
)

// BundleOptions say which archive is wanted.
type BundleOptions struct {
	Format Format `json:"format,omitempty" enum:"tar.gz,zip" jsonschema:"Default: tar.gz."`
	Bib    bool   `json:"bib,omitempty" jsonschema:"Add the .bib and .bst files, for a publisher who runs BibTeX."`
}

// Bundle is an archive that has passed its proof.
type Bundle struct {
	Root        string            `json:"root" jsonschema:"The root's name in the archive."`
	Engine      document.Engine   `json:"engine"`
	Files       []string          `json:"files"`
	Pages       int               `json:"pages"`
	Diagnostics []diag.Diagnostic `json:"diagnostics"`
	Archive     []byte            `json:"-"`
}

// Bundle packs what TeX reads of a paper, without its comments. The archive is unpacked
// elsewhere and typeset by the engine alone, and is given only if each page is as the paper's.
func (p Paper) Bundle(ctx context.Context, options BundleOptions) (*Bundle, error) {
	options.Format = cmp.Or(options.Format, TarGz)
	if options.Format != TarGz && options.Format != Zip {
		return nil, diag.Errorf(diag.CodeInvalidInput, "%q is not a format; use tar.gz or zip", options.Format)
	}
	built, err := p.buildWhole(ctx)
	if err != nil {
		return nil, err
	}
	pictures := p.barePictures(built)
	bundle, err := p.leastBundle(ctx, built, options, pictures)
	if diag.Is(err, diag.CodeBundleDiffers) && pictures.giveUp() {
		return p.leastBundle(ctx, built, options, pictures)
	}
	return bundle, err
}

// leastBundle takes out the most text that leaves the pages as they are.
func (p Paper) leastBundle(ctx context.Context, built preview.Build, options BundleOptions, pictures *barePictures) (bundle *Bundle, err error) {
	var tried []*packing
	skipped := branchesOf(modelOf(built, nil))
	for _, edited := range []map[string][]byte{skipped.emptied(), nil} {
		model := modelOf(built, edited)
		var kept []string
		for _, hidden := range []unprinted{unprintedIn(model, true), unprintedIn(model, false), {}} {
			k, failure := gatherMembers(built, model, edited, hidden)
			if failure != nil {
				return nil, failure
			}
			if kept == nil {
				kept = k.emptied
			}
			if slices.ContainsFunc(tried, func(t *packing) bool { return len(t.edited) == len(edited) && slices.Equal(t.emptied, k.emptied) }) {
				continue
			}
			tried = append(tried, &packing{edited: edited, emptied: k.emptied})
			if err = pictures.replaceIn(ctx, k); err != nil {
				return nil, err
			}
			if bundle, err = p.prove(ctx, k, options.Format, options.Bib); diag.Is(err, diag.CodeBundleDiffers) {
				continue
			} else if err != nil {
				return nil, err
			}
			if err = p.tryCuts(ctx, k, bundle, options.Format); err != nil {
				return nil, err
			}
			k.kept = slices.DeleteFunc(slices.Clone(kept), func(name string) bool { return slices.Contains(k.emptied, name) })
			bundle.Diagnostics = append(k.notes(), skipped.notes(k.Root, k.members, edited != nil)...)
			return bundle, nil
		}
	}
	return nil, err
}

// modelOf loads all that a build has read as TeX. edited stands in for files, by path.
func modelOf(built preview.Build, edited map[string][]byte) *document.Model {
	overlay := func(path string) ([]byte, bool) { data, ok := edited[path]; return data, ok }
	listed := listedFiles(document.Load(built.Project, built.Document, overlay))
	sources := slices.DeleteFunc(slices.Clone(built.Inputs), func(path string) bool {
		_, readable := built.Project.Readable(path)
		return !readable || !document.IsTeX(path) || listed.has(path)
	})
	return document.LoadBuilt(built.Project, built.Document, overlay, sources)
}

// prove packs the members that the engine reads, if they give the paper's pages.
func (p Paper) prove(ctx context.Context, k *packing, format Format, withDatabases bool) (_ *Bundle, err error) {
	built := k.Build
	databases := map[string]member{}
	if withDatabases {
		if databases, err = k.databases(); err != nil {
			return nil, err
		}
	}
	bundle := &Bundle{Root: k.ownNames(built.Document.Root)[0], Engine: built.Engine, Pages: built.Pages}
	var date time.Time
	for wanted := built.PDF; ; {
		maps.Copy(k.members, databases)
		plain, err := p.buildPacked(ctx, format, bundle, k.members, date)
		if err != nil {
			return nil, err
		}
		if err = p.samePages(ctx, built, wanted, plain); plain.Success && diag.Is(err, diag.CodeBundleDiffers) && date.IsZero() {
			// The paper may print the time, or random numbers. Both sides get the same, once.
			date = time.Now()
			request := p.Request
			request.Date, request.Scratch = date, true
			pinned, err := p.build(ctx, request)
			if err != nil {
				return nil, err
			}
			wanted = pinned.PDF
			continue
		} else if err != nil {
			return nil, err
		}
		// The archive that is given is the very one that was proven.
		maps.DeleteFunc(k.members, func(name string, _ member) bool {
			return !slices.Contains(plain.Inputs, name) && databases[name].from == "" && name != bundle.Root
		})
		if len(k.members) == len(bundle.Files) {
			return bundle, nil
		}
	}
}

// buildPacked makes members the bundle's archive, and typesets that with none of the writer's settings.
// The result's Inputs are names in the archive.
func (p Paper) buildPacked(ctx context.Context, format Format, bundle *Bundle, members map[string]member, date time.Time) (_ *compile.Result, err error) {
	bundle.Files = slices.Sorted(maps.Keys(members))
	if bundle.Archive, err = format.pack(members); err != nil {
		return nil, err
	}
	dir, err := scratchFolder()
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := format.unpack(bundle.Archive, dir); err != nil {
		return nil, err
	}
	stranger := project.Caller{NoSandbox: p.Project.NoSandbox, Env: slices.DeleteFunc(slices.Clone(p.Project.Env), searchVariable().MatchString)}
	stranger.Env = append(stranger.Env, "TEXMFHOME=/dev/null")
	elsewhere, err := project.Open(dir, stranger)
	if err != nil {
		return nil, err
	}
	doc := document.Document{Root: elsewhere.Abs(bundle.Root), Engine: bundle.Engine}
	if filepath.Dir(doc.Root) != dir {
		doc.Dir = dir
	}
	if p.Progress != nil {
		p.Progress(compile.Progress{Tool: string(bundle.Engine), Reason: "proving the archive"})
	}
	result, err := p.Compiler.BuildPlain(ctx, compile.Plain{Project: elsewhere, Document: doc, CopyOf: p.Project, Date: date, Timeout: p.Timeout})
	if err != nil {
		return nil, err
	}
	for i, input := range result.Inputs {
		result.Inputs[i] = elsewhere.Rel(input)
	}
	return result, nil
}

// samePages fails with the first page on which the archive's build is not the paper's.
func (p Paper) samePages(ctx context.Context, built preview.Build, wanted []byte, plain *compile.Result) error {
	const noArchive = "no archive was written: unpacked elsewhere and run through %s alone, "
	if !plain.Success {
		failure := diag.Errorf(diag.CodeBundleDiffers, noArchive+"it has errors. Their lines count in the files without their comments", plain.Engine)
		failure.Diagnostics, _ = preview.Build{Result: plain}.Errors()
		return failure
	}
	exact := check.Tolerance{Shift: new(0.0), Color: new(0)}
	d, err := check.Diff(ctx, p.PDF, p.Project.Caller, check.File{Name: built.Root, Data: wanted}, check.File{Name: "the archive's PDF", Data: plain.PDF}, exact, func(int, int) {})
	if err != nil {
		return err
	}
	if d.Close(); d.Same && d.Renumbered == 0 {
		return nil
	}
	first := append(d.Pages, check.Page{New: 1, Summary: "pages bear other numbers"})[0]
	page := cmp.Or(first.New, first.Old)
	failure := diag.Errorf(diag.CodeBundleDiffers, noArchive+"page %d differs: %s", plain.Engine, page, cmp.Or(first.Summary, "it is "+string(first.Change)))
	failure.Details = map[string]any{"page": page}
	return failure
}

var arxivName = lazy.Regexp(`^[a-zA-Z0-9_+.,=/-]+$`)

// notes tells what the writer should know of an archive's contents.
func (k *packing) notes() []diag.Diagnostic {
	list := []diag.Diagnostic{}
	note := func(severity diag.Severity, code, file, hint, format string, args ...any) {
		list = append(list, diag.Diagnostic{Severity: severity, Code: code, File: file, Hint: hint, Message: fmt.Sprintf(format, args...)})
	}
	var asWritten []string
	for _, name := range slices.Sorted(maps.Keys(k.members)) {
		m := k.members[name]
		from := k.Project.Rel(cmp.Or(m.from, k.Document.Root))
		if filepath.IsAbs(from) {
			note(diag.SeverityWarning, CodeOutsideFile, from, "See that you may pass it on.", "this file from outside the project is in the archive, as %s", name)
		}
		if m.asWritten {
			asWritten = append(asWritten, name)
		}
		if !arxivName().MatchString(name) {
			note(diag.SeverityWarning, CodeArxivRule, from, "Rename it.", "arXiv refuses the name %q: it takes only letters, digits and _ + - . , =", name)
		}
		if m.keepsMetadata != "" {
			note(diag.SeverityWarning, CodeMetadataKept, from, "See that it tells nothing private, or export it again.", "%s keeps its metadata: %s", name, m.keepsMetadata)
		}
		if m.converted {
			note(diag.SeverityInfo, CodeArxivRule, from, "", "arXiv converts no EPS file, so the archive has %s in its place", name)
		}
	}
	if len(k.emptied) > 0 {
		note(diag.SeverityInfo, CodeUnprintedText, k.Root, "", "these print nothing, so their text was taken out: %s", strings.Join(k.emptied, ", "))
	}
	if len(k.kept) > 0 {
		note(diag.SeverityWarning, CodeUnprintedText, k.Root, "Delete what is private in those that print nothing.",
			"some of these may print nothing, but the pages change without the others, so all keep their text: %s", strings.Join(k.kept, ", "))
	}
	if len(k.untried) > 0 {
		note(diag.SeverityWarning, CodeUnprintedText, k.Root, "Delete what is private in them.",
			"these seem to print nothing, but keep their text, since the limit of %d trials was reached: %s", maxTrials, strings.Join(k.untried, ", "))
	}
	if len(asWritten) > 0 {
		note(diag.SeverityInfo, CodeCommentsKept, k.Root, "", "packages that bear a licence or a copyright keep their comments: %s", strings.Join(asWritten, ", "))
	}
	if !slices.Contains([]document.Engine{document.PDFLaTeX, document.XeLaTeX, document.LaTeX}, k.Engine) {
		note(diag.SeverityWarning, CodeArxivRule, k.Root, "", "arXiv runs pdflatex, xelatex, and latex with dvips, but not %s", k.Engine)
	}
	return list
}
