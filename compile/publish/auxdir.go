package publish

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"galley/compile"
	"galley/internal/diag"
	"galley/internal/document"
	"galley/internal/output"
)

// exposeAux copies the log and the generated files into the target's AuxDir. That
// may be a source folder, and a document can generate a file of any name. The
// log's path is "" if its name was taken.
func exposeAux(gate output.Gate, t Target, result *compile.Result) (log string, warnings []diag.Diagnostic, err error) {
	generated := map[string][]byte{}
	maps.Copy(generated, result.Aux)
	generated[t.job()+".log"] = result.Log
	var files []output.File
	for _, name := range slices.Sorted(maps.Keys(generated)) {
		if !filepath.IsLocal(name) || strings.Contains("/"+name, "/.") {
			continue
		}
		path, data := filepath.Join(t.AuxDir, name), generated[name]
		if !output.Holds(path, data) && !mayReplace(gate, path) {
			warnings = append(warnings, diag.Diagnostic{
				Severity: diag.SeverityWarning, Code: output.CodeOutputIsInput, File: t.Project.Rel(path),
				Message: fmt.Sprintf("the build generated %s, but this file or link may be yours and was left as it is", name),
				Hint:    "Give --aux-dir a folder of its own.",
			})
			continue
		}
		if files = append(files, output.File{Path: path, Data: data}); name == t.job()+".log" {
			log = path
		}
	}
	notes, err := gate.Write(files...)
	return log, append(warnings, notes...), err
}

func mayReplace(gate output.Gate, path string) bool {
	if resolved, _ := gate.Project.Readable(path); resolved != path {
		return false // the document must not choose where a file goes
	}
	status, _ := gate.Check(path)
	return status == output.Free || status != output.Protected && document.IsByProduct(path)
}
