package httpcall

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/braidflow/braid/executors"
	"github.com/braidflow/braid/executors/connections"
	"github.com/braidflow/braid/executors/internal/call"
)

type options struct {
	call.Options
	Method string                     `json:"method"`
	Query  map[string]json.RawMessage `json:"query"`
	// Accept lists the statuses that are an output, and neither a failure nor a redirect to follow.
	Accept []int `json:"accept"`
	// Save makes a file of the response's body.
	Save bool `json:"save"`
}

// An outgoing request has yet to get its body, and the context that bounds it.
type outgoing struct {
	*http.Request
	body call.Body
	// given is the body as the node has it.
	given   json.RawMessage
	accept  []int
	attempt int
}

func (e *Executor) newRequest(ctx context.Context, task *executors.Task, o *options) (*outgoing, error) {
	if o.Mode != "" && o.Mode != "request" && o.Mode != call.Callback {
		return nil, call.Invalid("the mode is request or callback, not %q", o.Mode)
	}
	if o.Save && o.Mode == call.Callback {
		return nil, call.Invalid("save does not go with mode: callback, whose output is what the service reports")
	}
	connection := &connections.Connection{}
	if o.Connection != "" {
		connection = e.config.Connections[o.Connection]
		if e.clients[o.Connection] == nil {
			return nil, call.Invalid("the file of connections has no http connection %q", o.Connection)
		}
	}
	address, err := locate(connection.URL, task.Ref)
	if err != nil {
		return nil, err
	}
	if query := encodeQuery(o.Query); query != "" {
		address.RawQuery = strings.TrimPrefix(address.RawQuery+"&"+query, "&")
	}
	headers, err := o.AllHeaders(ctx, task, e.config.PublicURL)
	if err != nil {
		return nil, err
	}
	method := http.MethodGet
	if !call.IsNull(o.Body) || o.Mode == call.Callback {
		method = http.MethodPost
	}
	for name, value := range connection.Headers {
		headers.Set(name, value)
	}
	body, err := encodeBody(o.Body, headers)
	if err != nil {
		return nil, err
	}
	if length := headers.Get("Content-Length"); length != "" && body.HasFile() && length != fmt.Sprint(body.Size()) {
		return nil, call.Invalid("the header Content-Length says %.20q, but the body is %d bytes", length, body.Size())
	}
	method = cmp.Or(strings.ToUpper(o.Method), method)
	request, err := http.NewRequestWithContext(ctx, method, address.String(), nil)
	if err != nil {
		return nil, call.Invalid("%q is not an HTTP method", o.Method)
	}
	headers.Default("User-Agent", "braid")
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	request.Host = cmp.Or(request.Header.Get("Host"), request.Host)
	if connection.Token != "" {
		request.Header.Set("Authorization", "Bearer "+connection.Token)
	} else if connection.Username != "" {
		request.SetBasicAuth(connection.Username, connection.Password)
	}
	return &outgoing{Request: request, body: body, given: o.Body, accept: o.Accept, attempt: task.Attempt}, nil
}

// bind returns the request to send. A redirect opens the body again.
func (o *outgoing) bind(ctx context.Context, deadline call.Deadline) *http.Request {
	request := o.WithContext(context.WithValue(ctx, outgoingKey{}, o))
	request.ContentLength = o.body.Size()
	request.GetBody = func() (io.ReadCloser, error) {
		switch {
		case request.ContentLength == 0:
			return http.NoBody, nil
		case o.body.HasFile():
			return deadline.Sending(o.body.Open(ctx)), nil
		}
		// The transport sends such a reader in one packet with the headers.
		return io.NopCloser(bytes.NewReader(o.body.Inline())), nil
	}
	request.Body, _ = request.GetBody()
	return request
}

type outgoingKey struct{}

// outgoingOf leads from a request, or a redirect of it, to what it was made of.
func outgoingOf(request *http.Request) *outgoing {
	origin, _ := request.Context().Value(outgoingKey{}).(*outgoing)
	return origin
}

// locate returns the URL to call. With a connection it lies under the base, so that its credentials go nowhere else.
func locate(base, ref string) (*url.URL, error) {
	if base == "" {
		return parseURL(ref)
	}
	root, err := parseURL(base)
	if err != nil {
		return nil, err
	}
	if scheme, _, absolute := strings.Cut(ref, "://"); !absolute || strings.ContainsAny(scheme, "/?#") {
		ref = strings.TrimRight(base, "/") + "/" + strings.TrimPrefix(ref, "/")
	}
	address, err := parseURL(ref)
	if err != nil {
		return nil, err
	}
	folder := func(u *url.URL) string { return strings.TrimSuffix(path.Clean("/"+u.Path), "/") + "/" }
	if !sameOrigin(root, address) || !strings.HasPrefix(folder(address), folder(root)) {
		return nil, call.Invalid("the ref leads outside the connection's URL")
	}
	return address, nil
}

func parseURL(text string) (*url.URL, error) {
	address, err := url.Parse(text)
	if err != nil {
		return nil, call.Invalid("the ref is not a URL: %v", errors.Unwrap(err))
	}
	if address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "" {
		return nil, call.Invalid("the ref is not a URL with a host; begin it with http:// or https://, or name a connection")
	}
	address.RawQuery = strings.ReplaceAll(address.RawQuery, " ", "%20")
	return address, nil
}

func encodeQuery(fields map[string]json.RawMessage) string {
	values := url.Values{}
	for name, value := range fields {
		values[name] = call.Texts(value)
	}
	return strings.ReplaceAll(values.Encode(), "+", "%20")
}

// encodeBody follows the node's Content-Type, and sets one if there is none.
func encodeBody(value json.RawMessage, headers call.Headers) (call.Body, error) {
	if call.IsNull(value) {
		return nil, nil
	}
	if body := call.FileOrParts(value, headers); body != nil {
		return body, nil
	}
	text := bodyText(value, headers)
	data, err := call.Encode(value, text, headers)
	return call.Bytes(data), err
}

func bodyText(body json.RawMessage, headers call.Headers) []byte {
	contentType := headers.Get(call.HeaderType)
	if text, ok := call.String(body); ok && (!call.IsJSON(contentType) || isDocument([]byte(text))) {
		headers.Default(call.HeaderType, "text/plain; charset=utf-8")
		return []byte(text)
	}
	var fields map[string]json.RawMessage
	if call.MediaOf(contentType).IsForm() && json.Unmarshal(body, &fields) == nil {
		return []byte(encodeQuery(fields))
	}
	headers.Default(call.HeaderType, call.JSONType)
	return body
}

// isDocument reports whether text is a JSON object or array.
func isDocument(text []byte) bool {
	text = bytes.TrimSpace(text)
	return json.Valid(text) && (text[0] == '{' || text[0] == '[')
}
