package pdf

import (
	"context"
	"encoding/gob"

	"galley/internal/diag"
	"galley/internal/project"
)

// request precedes, on the wire, the bytes of each document that is new to the
// worker and then the job's input.
type request struct {
	Job       string
	Drop      []uint64
	Documents []documentRef
}

// documentRef has a Size only when the document's bytes follow.
type documentRef struct {
	ID   uint64
	Size int
}

// reply precedes the job's output, unless Err is set.
type reply struct {
	Err *diag.Error
	// Spent says that the worker is in no state to take another job.
	Spent bool
}

// handler reads a job's input, and gives the function that runs the job.
type handler func(in *gob.Decoder) (func([]*source) (any, error), error)

var handlers = map[string]handler{}

// job is work that runs in a worker, on behalf of the calling process.
type job[In, Out any] struct{ name string }

// newJob declares a job. It must initialise a variable of this package, so that
// the worker knows the job too. In and Out travel as gobs.
func newJob[In, Out any](name string, run func(docs []*source, in In) (Out, error)) job[In, Out] {
	handlers[name] = func(decoder *gob.Decoder) (func([]*source) (any, error), error) {
		var in In
		err := decoder.Decode(&in)
		return func(docs []*source) (any, error) { return run(docs, in) }, err
	}
	return job[In, Out]{name}
}

// on runs the job on one or more documents.
func (j job[In, Out]) on(ctx context.Context, in In, doc *Document, more ...*Document) (Out, error) {
	out, err := j.alone(ctx, doc.pool, doc.caller, in, append([]*Document{doc}, more...)...)
	if err == nil || ctx.Err() != nil {
		return out, err
	}
	named := *diag.From(err)
	name := doc.name
	for _, other := range more {
		name += " and " + other.name
	}
	named.Message = name + ": " + named.Message
	return out, &named
}

// alone runs a job that needs no open document.
func (j job[In, Out]) alone(ctx context.Context, p *Pool, caller project.Caller, in In, docs ...*Document) (Out, error) {
	var out Out
	err := p.do(ctx, caller, call{job: j.name, docs: docs, in: in, out: &out})
	return out, err
}
