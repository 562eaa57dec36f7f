package runner

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"galley/internal/project"
	"galley/internal/stamp"
)

// maxCacheBytes bounds each folder of Policy.Write, as maxWrittenFiles does. The
// digests of several CJK trees and an unpacked biber take under half of it.
const maxCacheBytes = 1 << 30

// noteOutside records a file or folder that is made in a cache or among the
// temporary files. It reports false once the run has made too many.
func (e *execution) noteOutside(path string) bool {
	e.outside[path] = true
	return len(e.outside) <= maxWrittenFiles
}

// limitCaches empties each cache that the run has filled past the limits, or to
// which it was writing when it was stopped for writing too much.
func (e *execution) limitCaches(overflowed bool) {
	for _, cache := range e.command.Policy.Write {
		grown := e.outside == nil
		for path := range e.outside {
			grown = grown || below(path, cache) && stamp.Of(path).Exists()
		}
		if grown && (overflowed || overfull(cache)) {
			found, _ := os.ReadDir(cache)
			for _, entry := range found {
				_ = os.RemoveAll(filepath.Join(cache, entry.Name()))
			}
		}
	}
}

func overfull(dir string) bool {
	var files, bytes int64
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if files++; err == nil {
			if info, err := entry.Info(); err == nil {
				bytes += info.Size()
			}
		}
		return nil
	})
	return files > maxWrittenFiles || bytes > maxCacheBytes
}

func below(path string, trees ...string) bool {
	return slices.ContainsFunc(trees, func(tree string) bool { return project.Within(tree, path) })
}
