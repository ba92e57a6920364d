package connections

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/braidflow/braid/internal/secrets"
)

// What each type takes besides url, username, password and tls; and what its sources take, the required key first.
var (
	connectionKeys = map[Type][]string{
		HTTP:     {"token", "headers"},
		NATS:     {"token", "credentials_file"},
		Kafka:    {"sasl"},
		RabbitMQ: {"exchange"},
	}
	sourceKeys = map[Type][]string{
		NATS:     {"stream", "subject", "group", "from"},
		Kafka:    {"topic", "group", "from"},
		RabbitMQ: {"queue"},
	}
	schemes = map[Type][]string{
		HTTP:     {"http", "https"},
		NATS:     {"nats", "tls", "ws", "wss"},
		RabbitMQ: {"amqp", "amqps"},
	}
)

var (
	reference        = regexp.MustCompile(`\$\{\s*secrets\.(\w+)\s*\}`)
	userInfo         = regexp.MustCompile(`://[^/]*@`)
	credentialHeader = regexp.MustCompile(`(?i)authorization|cookie|token|secret|password|key$`)
)

type faults []error

func (f *faults) addf(format string, args ...any) { *f = append(*f, fmt.Errorf(format, args...)) }

func (f *faults) allowOnly(t Type, allowed []string, given map[string]bool) {
	for _, key := range slices.Sorted(maps.Keys(given)) {
		if given[key] && !slices.Contains(allowed, key) {
			f.addf("%s means nothing to the type %s", key, t)
		}
	}
}

// fill writes in the secrets that a value refers to.
func (f *faults) fill(value string) string {
	return reference.ReplaceAllStringFunc(value, func(found string) string {
		secret, err := secrets.Lookup(reference.FindStringSubmatch(found)[1])
		if err != nil {
			*f = append(*f, err)
		}
		return secret
	})
}

func (f *faults) credential(key, value string) string {
	if value != "" && !reference.MatchString(value) {
		f.addf("%s is a credential; write ${secrets.NAME} there, and set %sNAME", key, secrets.Prefix)
	}
	return f.fill(value)
}

func (c *Connection) secretNames() (names []string) {
	for _, value := range slices.AppendSeq([]string{c.URL, c.Username, c.Password, c.Token}, maps.Values(c.Headers)) {
		for _, match := range reference.FindAllStringSubmatch(value, -1) {
			names = append(names, match[1])
		}
	}
	return names
}

// prepare checks a connection, fills in its secrets and reads its files, whose paths start from dir.
func (c *Connection) prepare(name, dir string) (f faults) {
	if name == "" {
		f.addf("a connection needs a name")
	}
	if connectionKeys[c.Type] == nil {
		f.addf("the type is http, nats, kafka or rabbitmq, not %q", c.Type)
		return f
	}
	f.allowOnly(c.Type, connectionKeys[c.Type], map[string]bool{
		"token":            c.Token != "",
		"headers":          c.Headers != nil,
		"credentials_file": c.CredentialsFile != "",
		"sasl":             c.SASL != "",
		"exchange":         c.Exchange != "",
	})
	if !slices.Contains([]string{"", "plain", "scram-sha-256", "scram-sha-512"}, c.SASL) {
		f.addf("sasl is plain, scram-sha-256 or scram-sha-512, not %q", c.SASL)
	}
	if c.Username == "" && (c.Password != "" || c.SASL != "") {
		f.addf("the username is missing")
	}
	secrets.GiveThrough(name, c.secretNames())
	c.Username = f.fill(c.Username)
	c.Password = f.credential("password", c.Password)
	c.Token = f.credential("token", c.Token)
	for _, header := range slices.Sorted(maps.Keys(c.Headers)) {
		if credentialHeader.MatchString(header) {
			c.Headers[header] = f.credential("the header "+header, c.Headers[header])
		} else {
			c.Headers[header] = f.fill(c.Headers[header])
		}
		if !httpguts.ValidHeaderFieldName(header) || !httpguts.ValidHeaderFieldValue(c.Headers[header]) {
			f.addf("the header %q has a character that HTTP does not allow", header)
		}
	}
	if userInfo.MatchString(c.URL) {
		f.addf("the url holds a credential; use username and password")
	}
	before := len(f)
	c.URL = f.fill(c.URL)
	if len(f) == before {
		c.checkURL(&f)
	}
	c.CredentialsFile = within(dir, c.CredentialsFile)
	if c.TLS != nil {
		var err error
		if c.TLSConfig, err = c.TLS.load(dir); err != nil {
			f.addf("tls: %w", err)
		}
	}
	return f
}

// Addresses splits the URL of a cluster.
func (c *Connection) Addresses() []string {
	if c.Type != NATS && c.Type != Kafka {
		return []string{c.URL}
	}
	return strings.Split(strings.ReplaceAll(c.URL, " ", ""), ",")
}

func (c *Connection) checkURL(f *faults) {
	for _, address := range c.Addresses() {
		if c.Type == Kafka {
			if _, _, err := net.SplitHostPort(address); err != nil || strings.Contains(address, "/") {
				f.addf("the url lists brokers as host:port, with commas")
			}
			continue
		}
		switch parsed, err := url.Parse(address); {
		case err != nil || parsed.Hostname() == "" || !slices.Contains(schemes[c.Type], parsed.Scheme):
			f.addf("the url needs a host, after %s://", strings.Join(schemes[c.Type], ":// or "))
		case c.Type == HTTP && strings.ContainsAny(address, "?#"):
			f.addf("the url is the base of a node's ref, so it cannot have a query")
		case c.TLS != nil && (parsed.Scheme == "http" || parsed.Scheme == "amqp"):
			f.addf("with tls, the url begins with %ss://", parsed.Scheme)
		}
	}
}

func within(dir, path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func (t *TLS) load(dir string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if t.CA != "" {
		authorities, err := os.ReadFile(within(dir, t.CA))
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("%s holds no PEM certificate", t.CA)
		}
	}
	if (t.Cert == "") != (t.Key == "") {
		return nil, errors.New("cert and key go together")
	} else if t.Cert != "" {
		pair, err := tls.LoadX509KeyPair(within(dir, t.Cert), within(dir, t.Key))
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func (s *Source) check(named Named) (f faults) {
	connection := named[s.Connection]
	if connection == nil || sourceKeys[connection.Type] == nil {
		f.addf("there is no nats, kafka or rabbitmq connection %q", s.Connection)
		return f
	}
	keys := sourceKeys[connection.Type]
	given := map[string]bool{
		"topic":   s.Topic != "",
		"queue":   s.Queue != "",
		"stream":  s.Stream != "",
		"subject": s.Subject != "",
		"group":   s.Group != "",
		"from":    s.From != "",
	}
	f.allowOnly(connection.Type, keys, given)
	if !given[keys[0]] {
		f.addf("the %s is missing", keys[0])
	}
	if s.Event == "" {
		f.addf("the event is missing: name what the messages become")
	}
	if s.From != "" && s.From != "earliest" && s.From != "latest" {
		f.addf("from is earliest or latest, not %q", s.From)
	}
	return f
}
