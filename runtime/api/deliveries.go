package api

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

// accept checks a webhook's delivery, and returns its id and its body as JSON.
func (s *Server) accept(c *call, hook *Webhook, body payload) (id string, _ payload, err error) {
	header := c.request.Header
	id, err = hook.verify(header, bytes.NewReader(body))
	if isGzip(header) {
		// Senders differ on whether they sign before they compress. Until one signature holds, nothing is kept.
		if err != nil {
			id, err = hook.verify(header, s.gunzip(body))
		}
		if err == nil {
			body, err = io.ReadAll(metered{s.gunzip(body), s, c})
		}
	}
	if err != nil {
		return "", nil, s.explainDelivery(err)
	}
	body, err = fromForm(header, body)
	return id, body, err
}

func isGzip(header http.Header) bool {
	return strings.EqualFold(header.Get("Content-Encoding"), "gzip")
}

// gunzip returns a reader that fails past the limit of one value.
func (s *Server) gunzip(body []byte) io.Reader {
	plain, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return failedReader{err}
	}
	return http.MaxBytesReader(nil, plain, int64(s.config.MaxValue))
}

type failedReader struct{ err error }

func (r failedReader) Read([]byte) (int, error) { return 0, r.err }

func (s *Server) explainDelivery(err error) error {
	if _, ok := errors.AsType[*problem](err); ok {
		return err
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		const format = "the body is larger than the limit of %d bytes once it is decompressed"
		return refuse(http.StatusRequestEntityTooLarge, format, s.config.MaxValue)
	}
	return refuse(http.StatusBadRequest, "the body cannot be read as gzip: %v", err)
}

// fromForm turns a form into an object. JSON stays as it is, since curl -d calls anything a form.
func fromForm(header http.Header, body payload) (payload, error) {
	mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	if mediaType != "application/x-www-form-urlencoded" || len(body) == 0 || json.Valid(body) {
		return body, nil
	}
	// Not every sender escapes a semicolon, which ParseQuery refuses.
	form, err := url.ParseQuery(strings.ReplaceAll(string(body), ";", "%3B"))
	if err != nil {
		return nil, refuse(http.StatusBadRequest, "the body is not a form: %v", err)
	}
	// GitHub and Slack wrap their JSON in this one field.
	if wrapped := form["payload"]; len(form) == 1 && len(wrapped) == 1 && json.Valid([]byte(wrapped[0])) {
		return payload(wrapped[0]), nil
	}
	fields := make(map[string]any, len(form))
	for name, values := range form {
		if !utf8.ValidString(name) || slices.ContainsFunc(values, func(v string) bool { return !utf8.ValidString(v) }) {
			return nil, refuse(http.StatusBadRequest, "the form's field %.40q is not UTF-8 text", name)
		}
		fields[name] = values
		if len(values) == 1 {
			fields[name] = values[0]
		}
	}
	return json.Marshal(fields)
}
