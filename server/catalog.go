package server

import (
	"context"
	"net/http"
)

// catalog lists all that the features offer. Every process makes one, so a
// feature's function only lists things and starts nothing.
type catalog struct {
	operations []*declaration
	statuses   map[string]func(*Workbench) any
	checks     []func(context.Context, *Call) []Checkup
	handlers   []handler
	companions []func(context.Context, *Call)
	// remote gives the Runner for portable operations under --nats.
	remote func(*Call) Runner
}

type handler struct {
	pattern string
	serve   func(http.ResponseWriter, *http.Request, *Call)
}

// Checkup is one line of the doctor's report.
type Checkup struct {
	Name string `json:"name"`
	OK   bool   `json:"ok"`
	// Optional says that Galley's main jobs work without it.
	Optional bool   `json:"optional,omitempty"`
	Detail   string `json:"detail"`
	Remedy   string `json:"remedy,omitempty"`
}

func newCatalog() *catalog {
	c := &catalog{statuses: map[string]func(*Workbench) any{}}
	for _, feature := range []func(*catalog){
		workbenchFeature, buildFeature, figureFeature, deckFeature, textTaskFeature, proofreadFeature, fixFeature,
		annotationsFeature, checkFeature, historyFeature, editorFeature, farmFeature,
	} {
		feature(c)
	}
	return c
}

// add lists operations.
func (c *catalog) add(operations ...operation) {
	for _, op := range operations {
		c.operations = append(c.operations, op.declare())
	}
}

// status adds a field to `galley status`. report returns nil for what has not started.
func (c *catalog) status(name string, report func(*Workbench) any) { c.statuses[name] = report }

// doctor adds lines to `galley doctor`.
func (c *catalog) doctor(check func(context.Context, *Call) []Checkup) {
	c.checks = append(c.checks, check)
}

// handlePublic adds an HTTP route that needs no token, such as the page itself.
// Host and Origin are still checked.
func (c *catalog) handlePublic(pattern string, serve func(http.ResponseWriter, *http.Request, *Call)) {
	c.handlers = append(c.handlers, handler{pattern: pattern, serve: serve})
}

// whileServing adds work that runs beside each `galley serve`, until its context ends.
func (c *catalog) whileServing(work func(context.Context, *Call)) {
	c.companions = append(c.companions, work)
}

func (c *catalog) find(name string) *declaration {
	for _, d := range c.operations {
		if d.name == name {
			return d
		}
	}
	return nil
}
