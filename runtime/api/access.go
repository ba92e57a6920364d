package api

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/braidflow/braid/internal/compiler"
	"github.com/braidflow/braid/internal/names"
	"github.com/braidflow/braid/internal/secrets"
	"github.com/braidflow/braid/runtime/wire"
)

// A Role is a set of things that a token may do.
type Role string

// The roles.
const (
	// Viewer reads everything, and acts on the human tasks for which it is a candidate.
	Viewer Role = "viewer"
	// Operator also starts, signals and repairs runs, publishes events, and reassigns anyone's human task.
	Operator Role = "operator"
	// Deployer is a Viewer that also changes flows and starts runs.
	Deployer Role = "deployer"
	// Worker fetches tasks, and stores and reads their files. It reads nothing else.
	Worker Role = "worker"
)

// Roles lists them all.
var Roles = []Role{Viewer, Operator, Deployer, Worker}

// MinTokenLength keeps tokens from being guessed.
const MinTokenLength = 16

// A Token lets a person or a program in. Several may share a name, so that one can replace another.
type Token struct {
	// Name is what the history records, and what a human task's assignee is compared with.
	Name string `yaml:"name"`
	// Token is the secret itself, and SHA256 is its digest in hex. Give one of them.
	Token  string `yaml:"token"`
	SHA256 string `yaml:"sha256"`
	// Role and Roles add up.
	Role   Role     `yaml:"role"`
	Roles  []Role   `yaml:"roles"`
	Groups []string `yaml:"groups"`
}

func (t *Token) has(role Role) bool { return slices.Contains(t.Roles, role) }

func (t *Token) actor() wire.Actor {
	return wire.Actor{Name: t.Name, Groups: t.Groups, Verified: true, Operator: t.has(Operator)}
}

// prepare checks a token, and returns its digest. No error shows the secret.
func (t *Token) prepare() (digest [sha256.Size]byte, err error) {
	if t.Role != "" && !t.has(t.Role) {
		t.Roles = append([]Role{t.Role}, t.Roles...)
	}
	t.Token = strings.TrimSpace(t.Token)
	given, err := hex.DecodeString(t.SHA256)
	switch {
	case strings.TrimSpace(t.Name) == "":
		return digest, errors.New("it has no name")
	case len(t.Roles) == 0 || slices.ContainsFunc(t.Roles, func(role Role) bool { return !slices.Contains(Roles, role) }):
		return digest, fmt.Errorf("its roles are %v; give it one or more of %v", t.Roles, Roles)
	case (t.Token == "") == (t.SHA256 == ""):
		return digest, errors.New("give it either token or sha256")
	case t.Token != "" && len(t.Token) < MinTokenLength:
		return digest, fmt.Errorf("it is shorter than %d characters; `openssl rand -hex 24` makes a good one", MinTokenLength)
	case t.Token != "":
		return sha256.Sum256([]byte(t.Token)), nil
	case err != nil || len(given) != sha256.Size:
		return digest, errors.New("sha256 must be 64 hex digits")
	case [sha256.Size]byte(given) == sha256.Sum256(nil):
		return digest, errors.New("sha256 is that of an empty token")
	}
	return [sha256.Size]byte(given), nil
}

// Access is the content of a tokens file.
type Access struct {
	Tokens   []Token   `yaml:"tokens"`
	Webhooks []Webhook `yaml:"webhooks"`
}

// LoadAccess reads and checks a tokens file, and fills in its "${env.NAME}". The empty path gives an empty Access.
func LoadAccess(path string) (access Access, err error) {
	if path == "" {
		return access, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return access, fmt.Errorf("cannot read the tokens file: %w", err)
	}
	if err := access.parse(data); err != nil {
		return Access{}, fmt.Errorf("%s: %w", path, err)
	}
	return access, nil
}

// yamlDetail matches what the YAML library's errors quote from the file, which may be a secret, and the names of Go types.
var yamlDetail = regexp.MustCompile(" ?`[^`]*`| in type api\\.\\w+|api\\.")

func (a *Access) parse(data []byte) error {
	source, err := compiler.Text(data)
	if err != nil {
		return err
	}
	decoder := yaml.NewDecoder(strings.NewReader(source))
	decoder.KnownFields(true)
	if err := decoder.Decode(a); err != nil && !errors.Is(err, io.EOF) {
		return errors.New(yamlDetail.ReplaceAllString(err.Error(), ""))
	}
	var further any
	if err := decoder.Decode(&further); further != nil || err != nil && !errors.Is(err, io.EOF) {
		return errors.New("the file holds more than one YAML document")
	}
	// Whoever names a file expects a lock, and an empty one would leave the door open.
	if len(a.Tokens)+len(a.Webhooks) == 0 {
		return errors.New("the file has no tokens and no webhooks")
	}
	var faults []error
	for i := range a.Tokens {
		faults = append(faults, fillIn(&a.Tokens[i].Token))
	}
	for i := range a.Webhooks {
		faults = append(faults, fillIn(&a.Webhooks[i].Secret))
	}
	if err := errors.Join(faults...); err != nil {
		return err
	}
	_, err = a.index()
	return err
}

var reference = regexp.MustCompile(`^\$\{env\.(\w+)\}$`)

// fillIn reads a value from the environment, but not from the part of it that flows can read.
func fillIn(text *string) error {
	match := reference.FindStringSubmatch(*text)
	switch {
	case match == nil && strings.Contains(*text, "${"):
		return errors.New("a token or secret has a reference that is not exactly ${env.NAME}")
	case match == nil:
		return nil
	case strings.HasPrefix(strings.ToUpper(match[1]), secrets.Prefix):
		return fmt.Errorf("any flow can read %s; use a variable whose name does not begin with %s", match[1], secrets.Prefix)
	}
	*text = os.Getenv(match[1])
	if *text == "" {
		return fmt.Errorf("the environment variable %s is not set", match[1])
	}
	return nil
}

// index reports every fault, or returns a gate that knows the tokens and webhooks.
func (a Access) index() (*gate, error) {
	g := &gate{tokens: map[[sha256.Size]byte]*Token{}, webhooks: map[string]*Webhook{}}
	var faults []error
	for i, token := range a.Tokens {
		digest, err := token.prepare()
		if twin := g.tokens[digest]; err == nil && twin != nil {
			err = fmt.Errorf("it is the same as that of %q", twin.Name)
		}
		g.tokens[digest] = &token
		if err != nil {
			faults = append(faults, fmt.Errorf("token %d (%s): %w", i+1, token.Name, err))
		}
	}
	for i, hook := range a.Webhooks {
		err := errors.Join(names.CheckEventName(hook.Event, false), hook.prepare())
		if err == nil && g.webhooks[hook.Event] != nil {
			err = errors.New("the event has a webhook already")
		}
		g.webhooks[hook.Event] = &hook
		if err != nil {
			faults = append(faults, fmt.Errorf("webhook %d (%s): %w", i+1, hook.Event, err))
		}
	}
	return g, errors.Join(faults...)
}
