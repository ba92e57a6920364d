// Package connections reads the file that names outside services and brokers, so that
// their addresses and credentials stay out of flows. The file also lists event sources.
package connections

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"go.yaml.in/yaml/v4"
)

// A Type is a kind of connection.
type Type string

// The types.
const (
	HTTP     Type = "http"
	NATS     Type = "nats"
	Kafka    Type = "kafka"
	RabbitMQ Type = "rabbitmq"
)

// A File is what Load returns, with its secrets filled in.
type File struct {
	Connections Named    `yaml:"connections"`
	Sources     []Source `yaml:"sources"`
}

// Named holds connections by name.
type Named map[string]*Connection

// A Connection says how to reach one service or broker.
type Connection struct {
	Type Type `yaml:"type"`
	// URL is the base of an http node's ref, or a broker's address. NATS and Kafka take several, with commas.
	URL      string `yaml:"url"`
	Username string `yaml:"username"`
	Password string `yaml:"password"`
	// Token is an HTTP bearer token, or a NATS token.
	Token string `yaml:"token"`
	// Headers go with every HTTP call.
	Headers map[string]string `yaml:"headers"`
	// CredentialsFile is a NATS .creds file.
	CredentialsFile string `yaml:"credentials_file"`
	// SASL is Kafka's mechanism: plain, scram-sha-256 or scram-sha-512.
	SASL string `yaml:"sasl"`
	// Exchange is where RabbitMQ messages go. The default one routes to the queue that the ref names.
	Exchange string `yaml:"exchange"`
	TLS      *TLS   `yaml:"tls"`
	// TLSConfig is made of TLS by Load.
	TLSConfig *tls.Config `yaml:"-"`
}

// TLS names PEM files. Without a CA, the system's are trusted.
type TLS struct {
	CA   string `yaml:"ca"`
	Cert string `yaml:"cert"`
	Key  string `yaml:"key"`
}

// A Source turns a broker's messages into events.
type Source struct {
	Connection string `yaml:"connection"`
	// Event is the name that each message gets.
	Event string `yaml:"event"`
	// Topic is Kafka's, Queue is RabbitMQ's, and Stream is JetStream's, where Subject may narrow it.
	Topic   string `yaml:"topic"`
	Queue   string `yaml:"queue"`
	Stream  string `yaml:"stream"`
	Subject string `yaml:"subject"`
	// Group names the Kafka consumer group or the durable JetStream consumer.
	Group string `yaml:"group"`
	// From is where a new group begins: earliest, the default, or latest.
	From string `yaml:"from"`
}

var goTypes = regexp.MustCompile(` in type connections\.\w+|connections\.`)

// Load reads and checks a file, and reports all its faults. The empty path gives an empty File.
func Load(path string) (*File, error) {
	file := &File{}
	if path == "" {
		return file, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("cannot read the file of connections: %w", err)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(file); err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %s", path, goTypes.ReplaceAllString(err.Error(), ""))
	}
	var faults []error
	note := func(place string, found []error) {
		for _, fault := range found {
			faults = append(faults, fmt.Errorf("%s: %s: %w", path, place, fault))
		}
	}
	var further any
	if err := decoder.Decode(&further); further != nil || err != nil && !errors.Is(err, io.EOF) {
		faults = append(faults, fmt.Errorf("%s: the file holds more than one YAML document", path))
	}
	for _, name := range slices.Sorted(maps.Keys(file.Connections)) {
		if file.Connections[name] == nil {
			file.Connections[name] = &Connection{}
		}
		note(fmt.Sprintf("connection %q", name), file.Connections[name].prepare(name, filepath.Dir(path)))
	}
	for i, source := range file.Sources {
		note(fmt.Sprintf("source %d", i+1), source.check(file.Connections))
	}
	if faults != nil {
		return nil, errors.Join(faults...)
	}
	return file, nil
}
