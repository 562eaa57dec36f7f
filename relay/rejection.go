package relay

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/http"
	"time"

	"galley/internal/httpreply"
)

// rejection is a provider's own report of a failure.
type rejection struct {
	status     int
	message    string
	retryAfter time.Duration
}

func (e *rejection) Error() string { return e.message }

// readRejection returns nil for a response that reports no failure. Servers that copy
// OpenAI's replies do not copy its errors, and some send them with status 200.
func readRejection(response *http.Response, body []byte) *rejection {
	e := &rejection{status: response.StatusCode, retryAfter: httpreply.RetryAfter(response.Header, time.Now())}
	var value any
	_ = json.Unmarshal(body, &value)
	if list, ok := value.([]any); ok && len(list) > 0 {
		value = list[0]
	}
	fields, _ := value.(map[string]any)
	if e.status/100 != 2 {
		e.read(value)
		if value == nil && !bytes.HasPrefix(bytes.TrimSpace(body), []byte("<")) {
			e.message = string(body)
		}
		return e
	}
	if choices, ok := fields["choices"].([]any); ok && len(choices) > 0 {
		fields, _ = choices[0].(map[string]any)
	}
	if failure := fields["error"]; (failure == nil || failure == "" || failure == false) && fields["object"] != "error" {
		return nil
	}
	e.status = 0
	e.read(fields)
	e.message = cmp.Or(e.message, "it gave no reason")
	return e
}

// read takes the first message in a JSON value, and a status if the response had none.
func (e *rejection) read(value any) {
	switch value := value.(type) {
	case string:
		e.message = cmp.Or(e.message, value)
	case []any:
		for _, item := range value {
			e.read(item)
		}
	case map[string]any:
		if code, ok := value["code"].(float64); ok && e.status == 0 && code >= 400 && code < 600 {
			e.status = int(code)
		}
		for _, key := range []string{"error", "message", "detail", "msg"} {
			e.read(value[key])
		}
	}
}
