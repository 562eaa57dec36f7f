package compile

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"galley/compile/trace"
	"galley/internal/document"
	"galley/internal/output"
	"galley/internal/project"
	"galley/internal/stamp"
)

// latexmk has TeX search its output folder, where a Makefile may have put a table or a
// picture. What earlier builds left there is hidden, and a folder with nothing else is not
// searched, so that builds with and without it share their passes.

// outputFolder is what a document's SearchDir holds as a build begins.
type outputFolder struct {
	// name is its path from TeX's folder.
	name string
	// stale lists the files that builds of this document have left, by absolute path.
	stale []string
	// hasInputs says that there are others.
	hasInputs bool
}

func (c *Compiler) surveyOutputs(doc document.Document) (o outputFolder) {
	name, err := filepath.Rel(doc.WorkDir(), doc.SearchDir)
	if doc.SearchDir == "" || err != nil || name == "." {
		return o
	}
	o.name = name
	records := output.OpenRecords(c.cacheDir)
	defer records.Close()
	for queue := []string{"."}; len(queue) > 0; queue = queue[1:] {
		entries, _ := os.ReadDir(filepath.Join(doc.SearchDir, queue[0])) // before the first build there is no such folder
		for _, entry := range entries {
			rel := filepath.Join(queue[0], entry.Name())
			path := filepath.Join(doc.SearchDir, rel)
			ending, ofJob := strings.CutPrefix(rel, doc.JobName())
			switch {
			case project.Skips(entry.Name()):
			case entry.IsDir():
				// Chapters' files lie as their sources do. Any other folder may be vast.
				if !project.Within(doc.SearchDir, doc.WorkDir()) && (stamp.Of(filepath.Join(doc.WorkDir(), rel)).IsFolder() || records.Knows(path)) {
					queue = append(queue, rel)
				} else {
					o.hasInputs = true
				}
			// Where TeX writes in the folder, texJob.leftovers judges these names.
			case ofJob && doc.PackagesDir == "" && slices.Contains(document.ByProductEndings, ending), records.Wrote(doc.Root, path):
				o.stale = append(o.stale, path)
			default:
				o.hasInputs = o.hasInputs || !document.IsByProduct(rel) && rel != doc.JobName()+".pdf"
			}
		}
	}
	return o
}

// extend puts the folder in a search path: after TeX's own folder, which has the files
// that this build writes, and before the installed trees, for which an empty entry stands.
func (o outputFolder) extend(path string) string {
	parts := strings.Split(path, ":")
	if at := slices.Index(parts, ""); at >= 0 {
		return strings.Join(slices.Insert(parts, at, ".", "./"+o.name), ":")
	}
	return path + ":./" + o.name
}

// view is Snapshot.View, without the output folder's stale files.
func (s *session) view(dir string, files map[string]trace.File, hidden []string) *trace.View {
	return s.snapshot.View(dir, files, slices.Concat(hidden, s.env.outputs.stale))
}
