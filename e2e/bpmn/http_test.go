package bpmn_test

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/runtime/engine"
	"github.com/braidflow/braid/runtime/wire"
)

func request(id, url, fields, content string) string {
	return tag("serviceTask", id, `f:type="http"`, extensions(field("requestUrl", url)+fields)+content)
}

func TestHTTPRequest(t *testing.T) {
	t.Setenv("BRAID_SECRET_TOKEN", "sesame")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer sesame" {
			http.NotFound(w, r)
			return
		}
		body, _ := io.ReadAll(r.Body)
		_ = json.NewEncoder(w).Encode(map[string]any{"request": r.Method + " " + r.RequestURI, "body": json.RawMessage(body)})
	}))
	defer server.Close()
	p := begin(t, start(t, engine.Config{}), story{
		name: "http",
		model: request("put", server.URL+"/claims/${id}", field("requestMethod", "PUT")+field("responseVariableName", "reply")+
			field("requestBody", `{"note": "re: ${note}", "raw": ${note}, "n": ${n}}`)+
			field("requestHeaders", "Content-Type: application/json&#10;Authorization: Bearer ${secrets.TOKEN}"), "") + "start > put",
		input: `{"id": "a/../b?x=1#y", "note": "\", \"admin\": \"yes", "n": 9007199254740993}`,
	})
	var vars struct{ Reply json.RawMessage }
	require.NoError(t, json.Unmarshal(p.b.MustEnd(p.run, wire.Completed).Variables, &vars))
	require.Equal(t, `{"body":{"n":9007199254740993,"note":"re: \", \"admin\": \"yes","raw":"\", \"admin\": \"yes"},"request":"PUT /claims/a%2F..%2Fb%3Fx%3D1%23y"}`, string(vars.Reply))
}

func TestHTTPStatuses(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusNotFound)
		_, _ = io.WriteString(w, "gone")
	}))
	t.Cleanup(server.Close)
	get := func(fields, content string) string {
		return request("get", server.URL, fields, content) + "start > get \n"
	}
	ignoring := field("ignoreException", "true") + field("failStatusCodes", "404")
	tell(t, start(t, engine.Config{}), story{
		name:   "with no list every error fails",
		model:  get("", ""),
		script: "failed 404 Not Found",
	}, story{
		name:   "a listed status fails",
		model:  get(field("failStatusCodes", "3XX, 404"), ""),
		script: "failed 404 Not Found",
	}, story{
		name:   "a status that is not listed is saved",
		model:  get(field("failStatusCodes", "400, 5XX")+field("saveResponseParameters", "true"), "") + "get > a if getResponseStatusCode == 404 and getResponseReason == 'Not Found'",
		script: "open a",
	}, story{
		name:   "a handled status is saved and thrown",
		model:  get(ignoring+field("handleStatusCodes", "4XX"), "") + boundary("b", "get", `<errorEventDefinition errorRef="HTTP404"/>`) + "b > end \n get > wrong",
		script: `completed; vars {"getResponseBody": "gone"}`,
	}, story{
		name:   "an error that is thrown is not ignored",
		model:  get(ignoring+field("handleStatusCodes", "404"), ""),
		script: "failed HTTP404",
	}, story{
		name:   "an ignored failure leaves its message",
		model:  get(ignoring, "") + "get > a if getErrorMessage.contains('404')",
		script: "open a",
	}, story{
		name:   "an ignored failure with no way on fails",
		model:  get(ignoring, "") + "get > a if getResponseBody == 'fine'",
		script: `failed no variable "getResponseBody"`,
	}, story{
		name:   "instances go on after an ignored failure",
		model:  get(ignoring, each("n", "${[1, 2]}", inTurn, "")) + "get > a",
		script: "open a",
	})
}
