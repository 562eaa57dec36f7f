package engine

import (
	"bytes"
	"os"
	"path/filepath"

	"galley/internal/sandbox"
)

// LaTeX asks for the size of every file that it inputs, only to learn that the
// file is there. If that counted, an edit would void each checkpoint inside the
// edited file. So a source's size and time count only once the run has read code
// that could ask for them with another purpose.

// longestSizeWord is how far such code could straddle two reads.
const longestSizeWord = 16

func asksForSize(code []byte) bool {
	for _, word := range []string{"filesize", "filemoddate", "file_size", "file_get_size", "_timestamp", "lfs.attributes"} {
		if bytes.Contains(code, []byte(word)) {
			return true
		}
	}
	return false
}

// scanPackage finds out, while the program goes on, whether an installed file may
// ask for a source's size.
func (r *run) scanPackage(path string) {
	switch filepath.Ext(path) {
	case ".sty", ".cls", ".tex", ".def", ".cfg", ".ltx":
	default:
		return
	}
	switch filepath.Base(path) {
	case "pdftexcmds.sty", "expl3-code.tex", "datetime2.sty", "lstlang2.sty", "lstlang3.sty": // only define or name the commands
		return
	case "pdftex.def", "stringenc.sty", "hologo.sty", "catchfile.sty": // ask whether a file is there
		return
	case "epstopdf-base.sty", "l3backend-pdftex.def", "l3backend-luatex.def", "rerunfilecheck.sty", "hyperxmp.sty", "tcbprocessing.code.tex": // ask about pictures and generated files
		return
	}
	at := r.view.snapshot.stamp(path)
	r.scans.Go(func() {
		measures, _ := r.pool.measurers.Get(path, at, func() (bool, error) {
			code, err := os.ReadFile(path)
			return asksForSize(code), err
		})
		if measures {
			r.scanFound.Store(true)
		}
	})
}

// mayMeasure brings r.measures up to date with the scans.
func (r *run) mayMeasure() bool {
	r.scans.Wait()
	r.measures = r.measures || r.scanFound.Load()
	return r.measures
}

// learnsSize reports whether a Stat tells the program more than that name exists.
func (r *run) learnsSize(call *sandbox.Call, name string, e *entry) bool {
	switch {
	case !r.isMain(call):
		return true
	case r.probed == name:
		return false // kpathsea follows each access with a stat, to rule out folders
	}
	return r.command.TeX && (!e.isText(name) || r.mayMeasure())
}
