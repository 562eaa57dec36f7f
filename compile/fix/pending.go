package fix

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"galley/internal/diag"
	"galley/internal/history"
	"galley/internal/project"
)

const (
	pendingVersion = 1
	// maxPending repairs of one project are kept. An older one would in any case
	// be refused, its files having changed.
	maxPending = 20
	idLength   = 10
)

// Pending is the folder in which repairs wait for approval. It is the user's
// and not the project's, so that a project cannot bring a repair of its own.
type Pending struct{ Dir string }

type pendingRecord struct {
	Version int     `json:"version"`
	Repair  *Repair `json:"repair"`
}

func (s Pending) folder(p *project.Project) string {
	return filepath.Join(s.Dir, history.Version([]byte(p.Root)))
}

func (s Pending) path(p *project.Project, id string) (string, error) {
	if len(id) != idLength || strings.Trim(id, "abcdefghijklmnopqrstuvwxyz234567") != "" {
		return "", unknownRepair(id)
	}
	return filepath.Join(s.folder(p), id+".json"), nil
}

func unknownRepair(id string) error {
	return diag.Errorf(diag.CodeNotFound, "no repair %q waits for approval in this project; run `galley fix` for a new one", id)
}

// Keep stores a repair under its ID.
func (s Pending) Keep(p *project.Project, repair *Repair) error {
	path, err := s.path(p, repair.ID)
	if err != nil {
		return err
	}
	data, err := json.Marshal(pendingRecord{pendingVersion, repair})
	if err != nil {
		return err
	}
	if err := os.MkdirAll(s.folder(p), 0o700); err != nil {
		return err
	}
	s.prune(s.folder(p))
	return renameio.WriteFile(path, data, 0o600)
}

// prune makes room for one more. What it cannot remove does no harm.
func (s Pending) prune(folder string) {
	entries, _ := os.ReadDir(folder)
	var files []fs.FileInfo
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, info := range files[min(len(files), maxPending-1):] {
		_ = os.Remove(filepath.Join(folder, info.Name()))
	}
}

// Load returns the repair that waits under an ID.
func (s Pending) Load(p *project.Project, id string) (*Repair, error) {
	path, err := s.path(p, id)
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, unknownRepair(id)
	} else if err != nil {
		return nil, err
	}
	var record pendingRecord
	if json.Unmarshal(data, &record) != nil || record.Version != pendingVersion || record.Repair == nil {
		return nil, diag.Errorf(diag.CodeInvalidInput, "the repair %s is damaged or from another version of Galley; run `galley fix` for a new one", id)
	}
	return record.Repair, nil
}

// Discard forgets a repair, if it is there.
func (s Pending) Discard(p *project.Project, id string) {
	if path, err := s.path(p, id); err == nil {
		_ = os.Remove(path) // one that stays is refused once its files have changed
	}
}
