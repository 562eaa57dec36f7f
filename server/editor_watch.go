package server

import (
	"context"
	"io/fs"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/fsnotify/fsnotify"

	"galley/internal/project"
)

const (
	// diskSettle gathers the several events of one save into one.
	diskSettle = 25 * time.Millisecond
	// diskDelay is the longest that a steady stream of changes holds back news.
	diskDelay = 250 * time.Millisecond
	// maxWatchedFolders leaves most of a user's inotify watches to others.
	maxWatchedFolders = 4096
	// maxNamedChanges is more than an edit touches; past it, as after a checkout,
	// pages read everything afresh.
	maxNamedChanges = 200
	// diskPoll is how often pages look for themselves when not all can be watched.
	diskPoll = 2 * time.Second
)

// filesEvent tells pages of changes on disk.
type filesEvent struct {
	// Paths is left out when anything may have changed.
	Paths []string `json:"paths,omitempty"`
	// Listing says that files have come or gone.
	Listing bool `json:"listing"`
}

// projectWatch follows every folder of a project.
type projectWatch struct {
	project *project.Project
	watcher *fsnotify.Watcher
	folders map[string]bool
	// files tells a new file from one that an editor saved by renaming.
	files map[string]bool
	// partial says that some folder could not be watched.
	partial bool
}

// watchProject publishes "files" events until ctx ends.
func watchProject(ctx context.Context, c *Call) {
	w := &projectWatch{project: c.Project, folders: map[string]bool{}, files: map[string]bool{}}
	var events <-chan fsnotify.Event
	var failures <-chan error
	var err error
	if w.watcher, err = fsnotify.NewWatcher(); err != nil {
		log.Printf("cannot watch %s, so pages will poll: %v", c.Project.Root, err)
		w.partial = true
	} else {
		defer w.watcher.Close()
		events, failures = w.watcher.Events, w.watcher.Errors
		w.add(c.Project.Root)
	}
	// A page may have read a file before its folder was watched.
	c.Publish("files", filesEvent{Listing: true})

	poll := time.NewTicker(diskPoll)
	defer poll.Stop()
	changed := map[string]bool{}
	var due <-chan time.Time
	var first time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-events:
			if event.Op == fsnotify.Chmod || strings.HasPrefix(filepath.Base(event.Name), ".") {
				continue
			}
			if len(changed) == 0 {
				first = time.Now()
			}
			changed[event.Name] = true
			due = time.After(min(diskSettle, diskDelay-time.Since(first)))
		case <-due:
			c.Publish("files", w.digest(slices.Sorted(maps.Keys(changed))))
			clear(changed)
		case <-failures: //nolint:errcheck // Any error means that the kernel's queue ran over.
			w.add(c.Project.Root)
			c.Publish("files", filesEvent{Listing: true})
		case <-poll.C:
			if w.partial {
				c.Publish("files", filesEvent{Listing: true})
			}
		}
	}
}

// add watches a folder and those below it.
func (w *projectWatch) add(top string) {
	_ = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case !entry.IsDir():
			w.files[path] = true
		case path != w.project.Root && (w.project.Flat || entry.Name()[0] == '.' || entry.Name() == "node_modules"):
			return fs.SkipDir
		case len(w.folders) >= maxWatchedFolders:
			w.partial = true
			return fs.SkipAll
		default:
			err := w.watcher.Add(path)
			w.partial = w.partial || err != nil && !os.IsNotExist(err) && !os.IsPermission(err)
			w.folders[path] = true
		}
		return nil //nolint:nilerr // One unreadable folder must not hide the rest.
	})
}

// digest brings the watch up to date with changed paths, and gives the event for them.
func (w *projectWatch) digest(paths []string) filesEvent {
	var event filesEvent
	// A folder that was moved is dropped before it is added under its new name,
	// since the kernel knows both by one watch.
	for _, path := range paths {
		if w.folders[path] {
			w.drop(path)
			event.Listing = true
		}
	}
	for _, path := range paths {
		info, err := os.Lstat(path)
		event.Listing = event.Listing || w.files[path] != (err == nil)
		event.Paths = append(event.Paths, w.project.Rel(path))
		delete(w.files, path)
		if err == nil && info.IsDir() {
			w.add(path)
		} else if err == nil {
			w.files[path] = true
		}
	}
	if len(event.Paths) > maxNamedChanges {
		event.Paths = nil
	}
	return event
}

func (w *projectWatch) drop(top string) {
	for folder := range w.folders {
		if project.Within(top, folder) {
			_ = w.watcher.Remove(folder) // A deleted folder's watch has gone with it.
			delete(w.folders, folder)
		}
	}
	maps.DeleteFunc(w.files, func(file string, _ bool) bool { return project.Within(top, file) })
}
