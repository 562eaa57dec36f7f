package runner

import (
	"galley/compile/trace"
	"galley/internal/platform/sandbox"
)

// LaTeX asks for the size of every file that it inputs, only to learn that the
// file is there. If that counted, an edit would void each checkpoint inside the
// edited file. So the caller has LaTeX follow that one question with a look for
// probeName, which takes the observation back.

// noteSize deals with a Stat of one of the View's files.
func (r *run) noteSize(call *sandbox.Call, name string) {
	switch {
	case !r.isMain(call):
		r.observe(name, trace.Size)
	case r.probed == name: // kpathsea follows each access with a stat, to rule out folders
	case r.command.TeX:
		r.measured = name
	}
}

// commitSize is called before each call of the program's own. name is the file of
// the View that the call is about, if any.
func (r *run) commitSize(name string) {
	if r.measured != "" && name != probeName {
		r.observe(r.measured, trace.Size)
	}
	r.measured = ""
}
