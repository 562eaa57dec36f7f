package publish

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"galley/compile"
	"galley/internal/diag"
)

// exposeAux copies the log and the generated files into the target's AuxDir. That
// may be a source folder, and a document can generate a file of any name.
func exposeAux(t Target, result *compile.Result, written *receipts) (warnings []diag.Diagnostic, err error) {
	generated := map[string][]byte{}
	maps.Copy(generated, result.Aux)
	generated[t.job()+".log"] = result.Log
	for _, name := range slices.Sorted(maps.Keys(generated)) {
		if !filepath.IsLocal(name) || strings.Contains("/"+name, "/.") {
			continue
		}
		path, data := filepath.Join(t.AuxDir, name), generated[name]
		if holds(path, data) {
			continue
		}
		_, absent := os.Lstat(path)
		folder, _ := t.Project.Readable(filepath.Dir(path))
		free := absent != nil || written.ours(path) || alwaysGenerated(name)
		if !free || folder != filepath.Dir(path) {
			warnings = append(warnings, diag.Diagnostic{
				Severity: diag.SeverityWarning, Code: CodeOutputIsInput, File: t.Project.Rel(path),
				Message: fmt.Sprintf("the build generated %s, but this file or link may be yours and was left as it is", name),
				Hint:    "Give --aux-dir a folder of its own.",
			})
			continue
		}
		if err := update(path, data); err != nil {
			return warnings, err
		}
		if !alwaysGenerated(name) {
			written.note(path, data)
		}
	}
	return warnings, nil
}

// alwaysGenerated knows the files that LaTeX and its tools overwrite on every run.
func alwaysGenerated(name string) bool {
	const extensions = " .aux .log .bbl .blg .bcf .toc .lof .lot .out .nav .snm .vrb .idx .ind .ilg .glo .gls .glg .acn .acr .alg .nlo .nls .brf "
	return strings.HasSuffix(name, ".run.xml") || strings.Contains(extensions, " "+filepath.Ext(name)+" ")
}
