package api

import (
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/braidflow/braid/definitions"
)

func newHuma(mux *http.ServeMux, version string) huma.API {
	schemas := huma.NewMapRegistry("#/components/schemas/", huma.DefaultSchemaNamer)
	schemas.RegisterTypeAlias(reflect.TypeFor[huma.ErrorModel](), reflect.TypeFor[problem]())
	schemas.RegisterTypeAlias(reflect.TypeFor[definitions.Faults](), reflect.TypeFor[[]definitions.Fault]())
	return humago.New(mux, huma.Config{
		OpenAPI: &huma.OpenAPI{
			Info: &huma.Info{
				Title: "Braid", Version: version,
				Description: "Deploy flows, start and repair runs, publish events, and work on tasks.",
			},
			Components: &huma.Components{
				Schemas: schemas,
				SecuritySchemes: map[string]*huma.SecurityScheme{
					"token": {Type: "http", Scheme: "bearer", Description: "Needed if the server has tokens."},
				},
			},
		},
		Formats:      map[string]huma.Format{"application/json": {Marshal: writeJSON}, "json": {Marshal: writeJSON}},
		Transformers: []huma.Transformer{reword},
	})
}

// describe adds to a registered operation what huma cannot tell from its types.
func describe(document *huma.OpenAPI, r route) *huma.Operation {
	method, path, _ := strings.Cut(r.pattern, " ")
	item := document.Paths[path]
	operation := map[string]*huma.Operation{http.MethodGet: item.Get, http.MethodPost: item.Post, http.MethodPut: item.Put}[method]
	operation.Tags = []string{strings.Split(path, "/")[2]}
	operation.Description = "With tokens on, this needs " + r.who.String() + "."
	operation.Security = []map[string][]string{{"token": {}}, {}}
	for _, status := range r.statuses[1:] {
		other := *operation.Responses[strconv.Itoa(r.statuses[0])]
		other.Description = http.StatusText(status)
		operation.Responses[strconv.Itoa(status)] = &other
	}
	return operation
}

func describeBody(schemas huma.Registry, operation *huma.Operation, body reflect.Type) {
	operation.Parameters = append(operation.Parameters, &huma.Param{
		Name: "Idempotency-Key", In: "header", Description: "Makes a repeat of the call harmless.",
		Schema: &huma.Schema{Type: huma.TypeString, MaxLength: new(maxIdempotencyKey)},
	})
	switch body {
	case reflect.TypeFor[none]():
	case reflect.TypeFor[file]():
		source := &huma.MediaType{Schema: &huma.Schema{Type: huma.TypeString}}
		operation.RequestBody = &huma.RequestBody{Required: true, Description: "The flow file.", Content: map[string]*huma.MediaType{
			"application/yaml": source, "application/xml": source, "application/json": {Schema: &huma.Schema{Type: huma.TypeObject}},
		}}
	case reflect.TypeFor[payload]():
		operation.RequestBody = &huma.RequestBody{
			Description: "Any JSON.",
			Content:     map[string]*huma.MediaType{"application/json": {Schema: &huma.Schema{}}},
		}
	default:
		operation.RequestBody = &huma.RequestBody{
			Required: len(schemas.Schema(body, false, "").Required) > 0,
			Content:  map[string]*huma.MediaType{"application/json": {Schema: schemas.Schema(body, true, "")}},
		}
	}
}
