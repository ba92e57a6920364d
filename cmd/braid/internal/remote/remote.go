// Package remote calls Braid's HTTP API.
package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/braidflow/braid/definitions"
)

// Config says which server to call, and as whom.
type Config struct {
	Server, Token string
	// CA is a PEM file of the authorities to trust, in place of the system's.
	CA             string
	IdempotencyKey string
	Timeout        time.Duration
}

// A Request is one call.
type Request struct {
	Method string
	// Path holds the segments after /v1, unescaped.
	Path []string
	// Query's empty values are left out.
	Query url.Values
	// Body is sent as it is if it is a []byte or an io.Reader, and otherwise as JSON.
	Body        any
	ContentType string
}

// Get returns a request that reads.
func Get(query url.Values, path ...string) Request {
	return Request{Method: http.MethodGet, Path: path, Query: query}
}

// Post returns a request that changes something.
func Post(body any, path ...string) Request {
	return Request{Method: http.MethodPost, Path: path, Body: body}
}

// ErrUnreachable marks a call that got no answer.
var ErrUnreachable = errors.New("cannot reach Braid")

// A Problem is the server's refusal.
type Problem struct {
	Status int                `json:"-"`
	Detail string             `json:"detail"`
	Errors definitions.Faults `json:"errors"`
}

func (p *Problem) Error() string {
	if p.Status == http.StatusUnauthorized {
		return p.Detail + "; give a token with --token or BRAID_TOKEN"
	}
	return p.Detail
}

// Temporary reports whether the same call may succeed later.
func Temporary(err error) bool {
	problem, refused := errors.AsType[*Problem](err)
	return errors.Is(err, ErrUnreachable) || refused && problem.Status >= http.StatusBadGateway
}

// A Client calls one server.
type Client struct {
	config Config
	base   *url.URL
	http   *http.Client
	// streams bounds only the wait for a reply, and not the time that a body takes.
	streams *http.Client
}

// New checks a config. A server with no scheme is reached over HTTP.
func New(config Config) (*Client, error) {
	if !strings.Contains(config.Server, "://") {
		config.Server = "http://" + config.Server
	}
	base, err := url.Parse(strings.TrimRight(config.Server, "/"))
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("--server is the URL of Braid's HTTP API, like http://127.0.0.1:8080")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	if config.CA != "" {
		pem, err := os.ReadFile(config.CA)
		if err != nil {
			return nil, err
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: x509.NewCertPool()}
		if !transport.TLSClientConfig.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("%s holds no PEM certificate", config.CA)
		}
	}
	// A redirect would turn a POST into a GET, which would then seem to have succeeded.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	transport.ResponseHeaderTimeout = config.Timeout
	return &Client{
		config:  config,
		base:    base,
		http:    &http.Client{Transport: transport, Timeout: config.Timeout, CheckRedirect: stay},
		streams: &http.Client{Transport: transport, CheckRedirect: stay},
	}, nil
}

// Do makes a call, decodes the reply into target, and also returns it as it came.
func (c *Client) Do(ctx context.Context, call Request, target any) (json.RawMessage, error) {
	through := c.http
	if _, streamed := call.Body.(io.Reader); streamed {
		through = c.streams
	}
	response, err := c.send(ctx, through, call)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	if len(body) == 0 {
		body = []byte("{}")
	}
	if err := json.Unmarshal(body, target); err != nil {
		return nil, fmt.Errorf("%s does not answer as Braid does: %w", c.base.Redacted(), err)
	}
	return body, nil
}

// Open makes a call whose reply may take any time to read. The caller closes its body.
func (c *Client) Open(ctx context.Context, call Request) (*http.Response, error) {
	return c.send(ctx, c.streams, call)
}

// send returns a refusal as an error.
func (c *Client) send(ctx context.Context, through *http.Client, call Request) (*http.Response, error) {
	request, err := c.build(ctx, call)
	if err != nil {
		return nil, err
	}
	response, err := through.Do(request)
	if err != nil {
		return nil, c.unreachable(ctx, errors.Unwrap(err))
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, c.unreachable(ctx, err)
	}
	problem := &Problem{Status: response.StatusCode}
	if json.Unmarshal(body, problem) != nil || problem.Detail == "" {
		problem.Detail = fmt.Sprintf("%s answered %s: %.200q", c.base.Redacted(), response.Status, bytes.TrimSpace(body))
	}
	return nil, problem
}

func (c *Client) unreachable(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return fmt.Errorf("%s: %w; name its authority with --tls-ca", c.base.Redacted(), err)
	}
	return fmt.Errorf("%w at %s: %w; start it with `braid serve`, or name another with --server",
		ErrUnreachable, c.base.Redacted(), err)
}

func (c *Client) build(ctx context.Context, call Request) (*http.Request, error) {
	address := c.base.String() + "/v1"
	for _, segment := range call.Path {
		if strings.Trim(segment, ".") == "" {
			return nil, fmt.Errorf("%q is not an id or a name", segment)
		}
		address += "/" + url.PathEscape(segment)
	}
	query := url.Values{}
	for name, values := range call.Query {
		query[name] = slices.DeleteFunc(slices.Clone(values), func(value string) bool { return value == "" })
	}
	body, err := encode(call.Body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, call.Method, address, body)
	if err != nil {
		return nil, err
	}
	request.URL.RawQuery = query.Encode()
	if c.config.Token != "" {
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(c.config.Token))
	}
	if call.Method == http.MethodPost {
		request.Header.Set("Content-Type", cmp.Or(call.ContentType, "application/json"))
		if c.config.IdempotencyKey != "" {
			request.Header.Set("Idempotency-Key", c.config.IdempotencyKey)
		}
	}
	return request, nil
}

func encode(body any) (io.Reader, error) {
	switch body := body.(type) {
	case nil:
		return http.NoBody, nil
	case io.Reader:
		return body, nil
	case []byte:
		return bytes.NewReader(body), nil
	}
	// Escaping HTML could take a value past the server's limit.
	buffer := &bytes.Buffer{}
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	return buffer, encoder.Encode(body)
}
