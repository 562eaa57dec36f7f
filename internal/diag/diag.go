// Package diag holds the two ways Galley reports trouble. A Diagnostic is a
// fault in the user's document. An Error is a job that could not run, or could
// not give its result. Both have the same JSON form on every interface.
package diag

import "fmt"

// Severity says how much a diagnostic matters.
type Severity string

// The severities, gravest first.
const (
	SeverityError   Severity = "error"
	SeverityWarning Severity = "warning"
	SeverityInfo    Severity = "info"
)

// Diagnostic is one fault, at the place the writer must edit. File is relative
// to the project. Line and Column count from 1, and are 0 when unknown.
type Diagnostic struct {
	Severity Severity `json:"severity"`
	Code     string   `json:"code"`
	Message  string   `json:"message"`
	File     string   `json:"file"`
	Line     int      `json:"line"`
	Column   int      `json:"column,omitempty"`
	Hint     string   `json:"hint,omitempty"`
	// Subject is the command, key, label or file that the message is about.
	Subject string `json:"subject,omitempty"`
}

// String gives the form that editors parse: "file:line: severity: message".
func (d Diagnostic) String() string {
	switch {
	case d.File == "":
		return fmt.Sprintf("%s: %s", d.Severity, d.Message)
	case d.Line == 0:
		return fmt.Sprintf("%s: %s: %s", d.File, d.Severity, d.Message)
	}
	return fmt.Sprintf("%s:%d: %s: %s", d.File, d.Line, d.Severity, d.Message)
}

// Count returns how many of list have the given severity.
func Count(list []Diagnostic, severity Severity) int {
	n := 0
	for _, d := range list {
		if d.Severity == severity {
			n++
		}
	}
	return n
}
