package connections_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/braidflow/braid/executors/connections"
)

func load(t *testing.T, text string) (*connections.File, error) {
	t.Setenv("BRAID_SECRET_KEY", "correct: #horse")
	path := filepath.Join(t.TempDir(), "connections.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return connections.Load(path)
}

func TestAFileLoadsHoweverItWasSaved(t *testing.T) {
	const clean = `connections:
  客户:
    type: http
    url: https://crm.example/v1
    headers:
      X-Api-Key: k=${secrets.KEY}

  log: {type: kafka, url: "a.example:9092, b.example:9092", username: 007, password: "${secrets.KEY}"}
sources:
  - {connection: log, topic: orders, event: order.placed}
`
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for _, text := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), wide, "---\n" + clean + "---\n"} {
		file, err := load(t, text)
		require.NoError(t, err)
		require.Equal(t, "k=correct: #horse", file.Connections["客户"].Headers["X-Api-Key"])
		log := file.Connections["log"]
		require.Equal(t, []string{"a.example:9092", "b.example:9092", "007", "correct: #horse"}, append(log.Addresses(), log.Username, log.Password))
		require.Equal(t, []connections.Source{{Connection: "log", Topic: "orders", Event: "order.placed"}}, file.Sources)
	}
	empty, err := load(t, "# nothing yet\n")
	require.NoError(t, err)
	require.Empty(t, empty.Connections)
}

func TestFaultsAreNamedWithoutCredentials(t *testing.T) {
	const bus = `connections: {a: {type: nats, url: "nats://a.example"}}` + "\n"
	for text, cause := range map[string]string{
		`connections: {a: {type: htp}}`:                                                             `connection "a": the type is http, nats, kafka or rabbitmq, not "htp"`,
		`connections: {a: }`:                                                                        "the type is",
		`connections: {a: {uri: x}}`:                                                                "uri",
		`connections: {a: {type: http, url: "${secrets.KEY}"}}`:                                     "the url needs a host",
		`connections: {a: {type: http, url: "http://a.example", token: horse}}`:                     "token is a credential",
		`connections: {a: {type: http, url: "http://a.example", headers: {x-api-key: horse}}}`:      "x-api-key is a credential",
		`connections: {a: {type: http, url: "http://a.example", token: "${secrets.ABSENT}"}}`:       "BRAID_SECRET_ABSENT",
		`connections: {a: {type: http, url: "http://a.example", tls: {}}}`:                          "begins with https://",
		`connections: {a: {type: http, url: "https://a.example", tls: {ca: absent.pem}}}`:           "absent.pem",
		`connections: {a: {type: rabbitmq, url: "amqp://me:horse@a.example"}}`:                      "the url holds a credential",
		`connections: {a: {type: nats, url: "nats://a.example,nats://horse@b.example"}}`:            "the url holds a credential",
		`connections: {a: {type: rabbitmq, url: "amqp://a.example", username: a, password: horse}}`: "password is a credential",
		`connections: {a: {type: rabbitmq, url: "amqp://a.example", sasl: plain}}`:                  "sasl means nothing to the type rabbitmq",
		`connections: {a: {type: kafka, url: "kafka://a.example"}}`:                                 "host:port",
		bus + `sources: [{connection: b}]`:                                                          `source 1: there is no nats, kafka or rabbitmq connection "b"`,
		bus + `sources: [{connection: a, topic: t, event: e}]`:                                      "the stream is missing",
		bus + `sources: [{connection: a, stream: s}]`:                                               "the event is missing",
		bus + "---\n" + bus: "more than one YAML document",
	} {
		_, err := load(t, text)
		require.ErrorContains(t, err, cause, text)
		require.NotContains(t, err.Error(), "horse")
	}
}
