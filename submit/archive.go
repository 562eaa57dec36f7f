package submit

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"galley/internal/diag"
)

// Format is a kind of archive.
type Format string

// The formats.
const (
	TarGz Format = "tar.gz"
	Zip   Format = "zip"
)

// FormatOf gives the format that a file's name asks for.
func FormatOf(name string) (Format, error) {
	switch lower := strings.ToLower(name); {
	case strings.HasSuffix(lower, ".zip"):
		return Zip, nil
	case strings.HasSuffix(lower, ".tar.gz"), strings.HasSuffix(lower, ".tgz"), name == "-":
		return TarGz, nil
	}
	return "", diag.Errorf(diag.CodeInvalidInput, "%s: an archive's name must end in .tar.gz or .zip", name)
}

// MIMEType gives the format's media type.
func (f Format) MIMEType() string {
	if f == Zip {
		return "application/zip"
	}
	return "application/gzip"
}

// pack gives an archive that tells of no user and no time, so the same files give the same bytes.
func (f Format) pack(files map[string]member) ([]byte, error) {
	var archive bytes.Buffer
	names, date := slices.Sorted(maps.Keys(files)), time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	if f == Zip {
		w := zip.NewWriter(&archive)
		for _, name := range names {
			header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: date}
			header.SetMode(0o644)
			entry, err := w.CreateHeader(header)
			if err == nil {
				_, err = entry.Write(files[name].data)
			}
			if err != nil {
				return nil, err
			}
		}
		err := w.Close()
		return archive.Bytes(), err
	}
	compressed := gzip.NewWriter(&archive)
	w := tar.NewWriter(compressed)
	for _, name := range names {
		err := w.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(files[name].data)), ModTime: date})
		if err == nil {
			_, err = w.Write(files[name].data)
		}
		if err != nil {
			return nil, err
		}
	}
	err := errors.Join(w.Close(), compressed.Close())
	return archive.Bytes(), err
}

// unpack writes out an archive that pack made, as dir.
func (f Format) unpack(archive []byte, dir string) error {
	if f == Zip {
		members, err := zip.NewReader(bytes.NewReader(archive), int64(len(archive)))
		if err != nil {
			return err
		}
		return os.CopyFS(dir, members)
	}
	plain, err := gzip.NewReader(bytes.NewReader(archive))
	if err != nil {
		return err
	}
	for members := tar.NewReader(plain); ; {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = writeBelow(dir, header.Name, members)
		}
		if err != nil {
			return err
		}
	}
}

// writeBelow makes a file and its folders, which no name or link can lead out of dir.
func writeBelow(dir, name string, content io.Reader) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		return err
	}
	file, err := root.Create(name)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}
