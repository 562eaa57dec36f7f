package project

import (
	"os/exec"
	"path/filepath"
)

// FindProgram gives the absolute path of a program on a caller's PATH, or "".
// It passes over relative folders, which could lead into a stranger's project.
func FindProgram(searchPath, name string) string {
	for _, dir := range filepath.SplitList(searchPath) {
		if !filepath.IsAbs(dir) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path
		}
	}
	return ""
}
