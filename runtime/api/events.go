package api

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/braidflow/braid/runtime/client"
	"github.com/braidflow/braid/runtime/wire"
)

func (s *Server) eventRoutes() {
	send(s, route{"POST /v1/events/{name}", "publishEvent", "Publish an event: plain JSON, or a CloudEvent", publishers, []int{http.StatusAccepted}},
		s.publish)
}

type eventParams struct {
	Name string `path:"name"`
}

type accepted struct {
	Event string `json:"event"`
}

func (s *Server) publish(c *call, params *eventParams, body payload) (*accepted, error) {
	header := c.request.Header
	if c.signed {
		delivery, content, err := s.accept(c, s.gate.webhooks[params.Name], body)
		if err != nil {
			return nil, err
		}
		body = content
		if delivery != "" {
			c.Context = client.WithIdempotencyKey(c.Context, delivery)
		}
	}
	data, err := s.wholeValue("the event", body)
	if err != nil {
		return nil, err
	}
	event := client.Event{Name: params.Name, Data: data, Source: attribute(header, "Ce-Source"), ID: attribute(header, "Ce-Id")}
	switch contentType := strings.ToLower(header.Get("Content-Type")); {
	case strings.HasPrefix(contentType, "application/cloudevents-batch"):
		return nil, refuse(http.StatusUnsupportedMediaType, "a batch of CloudEvents is not taken; send each by itself")
	case strings.HasPrefix(contentType, "application/cloudevents"):
		err = checkCloudEvent(data)
	case header.Get("Ce-Specversion") != "" && event.ID == "":
		err = invalid("a CloudEvent needs the header ce-id")
	}
	if err != nil {
		return nil, err
	}
	if trace := header.Get("Ce-Traceparent"); traceparent.MatchString(trace) {
		c.Context = client.WithTrace(c.Context, trace)
	}
	return &accepted{params.Name}, s.client.Publish(c, event)
}

// attribute reads a CloudEvent's attribute from a header, where it is percent-encoded.
func attribute(header http.Header, name string) string {
	decoded, _ := url.PathUnescape(header.Get(name)) // not every sender encodes
	return cmp.Or(decoded, header.Get(name))
}

// checkCloudEvent refuses an envelope that the scheduler would not open.
func checkCloudEvent(data wire.JSON) error {
	var envelope struct {
		SpecVersion, ID, Source string
		Base64                  []byte `json:"data_base64"`
	}
	switch err := json.Unmarshal(data, &envelope); {
	case err != nil || envelope.SpecVersion == "" || envelope.ID == "":
		return invalid("a CloudEvent is an object with the strings specversion, id and source, and with data or data_base64")
	case len(envelope.Base64) > 0 && !json.Valid(envelope.Base64):
		return invalid("the event's data_base64 does not hold JSON")
	}
	return nil
}
