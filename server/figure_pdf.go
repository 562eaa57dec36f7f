package server

import "galley/internal/pdf"

// pdfPool holds the PDF workers, which all features and all callers share.
var pdfPool = &Shared[*pdf.Pool]{
	Start: func(*Call) (*pdf.Pool, error) { return pdf.NewPool(0), nil },
	Stop:  (*pdf.Pool).Close,
}
