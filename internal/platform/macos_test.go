package platform

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// The types are checked from source, since compiling the libraries for another system takes
// minutes. There is no cgo, since Apple's C compiler is not at hand.
func TestTheCodeTypeChecksForMacOS(t *testing.T) {
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := packages.Load(&packages.Config{
		Mode: packages.LoadAllSyntax &^ packages.NeedTypesInfo,
		Env:  append(os.Environ(), "GOOS=darwin", "GOARCH=arm64", "CGO_ENABLED=0"),
		ParseFile: func(files *token.FileSet, name string, text []byte) (*ast.File, error) {
			file, err := parser.ParseFile(files, name, text, parser.SkipObjectResolution)
			for _, declaration := range file.Decls {
				if f, ok := declaration.(*ast.FuncDecl); ok && !strings.HasPrefix(name, root+"/") {
					f.Body = nil // a library's declarations are enough
				}
			}
			return file, err
		},
	}, "galley/cmd/galley")
	if err != nil {
		t.Fatal(err)
	}
	sawDarwin := false
	for p := range packages.Postorder(loaded) {
		if !strings.HasPrefix(p.PkgPath, "galley/") {
			continue
		}
		for _, fault := range p.Errors {
			t.Error(fault)
		}
		sawDarwin = sawDarwin || strings.Contains(strings.Join(p.GoFiles, " "), "_darwin.go")
	}
	if !sawDarwin {
		t.Error("no file for macOS was checked")
	}
}
