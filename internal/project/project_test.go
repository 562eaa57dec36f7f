package project

import (
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"

	"galley/internal/diag"
)

func tree(t *testing.T, names ...string) string {
	t.Helper()
	root, _ := filepath.EvalSymlinks(t.TempDir())
	for _, name := range names {
		_ = os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o755)
		if err := os.WriteFile(filepath.Join(root, name), []byte(name), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestProjectIsTheNearestMarkedFolderBelowHome(t *testing.T) {
	home := tree(t, ".git/HEAD", "loose/a.tex", "repo/.git/HEAD", "repo/x/a.tex", "repo/y/galley.toml", "repo/y/z/a.tex")
	for dir, want := range map[string]string{"repo/x": "repo", "repo/y/z": "repo/y", "loose": "loose", ".": "."} {
		p, err := Find(filepath.Join(home, dir), Caller{Env: []string{"HOME=" + home}})
		if err != nil || p.Root != filepath.Join(home, want) || p.Flat != (want == ".") {
			t.Errorf("%s: got %+v, %v", dir, p, err)
		}
	}
}

func TestPathsStayInTheProject(t *testing.T) {
	top := tree(t, "secret", "p/a.tex", "p/.env", "p/sub/b.tex", "p/sub/.git/config", "p/node_modules/c.tex", "pp/d.tex")
	for link, target := range map[string]string{"out": "../secret", "dangling": "../new", "up": "..", "in": "sub/b.tex", "dot": ".env", "loop": "loop"} {
		_ = os.Symlink(target, filepath.Join(top, "p", link))
	}
	p, _ := Open(top+"/p", Caller{})
	for path, inside := range map[string]bool{
		"a.tex": true, "sub/../new.tex": true, "in": true, top + "/p/sub/b.tex": true,
		"../secret": false, "../pp/d.tex": false, ".env": false, "sub/.git/config": false, "out": false, "dangling": false, "up/secret": false, "dot": false,
	} {
		_, err := p.Resolve(path)
		if _, readable := p.Readable(path); readable != inside || diag.Is(err, diag.CodeOutsideProject) == inside {
			t.Errorf("%s: readable %v, %v", path, readable, err)
		}
	}
	var walked []string
	_ = p.Walk(".", func(rel string) error { walked = append(walked, rel); return nil })
	if !slices.Equal(walked, []string{"a.tex", "in", "sub/b.tex"}) {
		t.Errorf("walked %v", walked)
	}

	p.AllowRead = []string{top + "/secret"}
	if data, err := p.ReadFile("out"); string(data) != "secret" {
		t.Errorf("with --allow-read: %v", err)
	}
	_ = syscall.Mkfifo(top+"/p/pipe.tex", 0o644)
	if _, err := p.ReadFile("pipe.tex"); !diag.Is(err, diag.CodeInvalidInput) {
		t.Errorf("a named pipe: %v", err)
	}
	p.Flat = true
	if _, err := p.ReadFile("sub/b.tex"); !diag.Is(err, diag.CodeOutsideProject) {
		t.Errorf("below a flat project: %v", err)
	}
}
