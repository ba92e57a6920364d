package api

import (
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// An audience says who may call a route.
type audience struct {
	// public routes show nothing of the installation.
	public bool
	roles  []Role
	// proof is what a caller may show in place of a token. The handler checks it.
	proof proof
}

type proof string

const (
	noProof   proof = ""
	taskToken proof = "the task's token"
	signature proof = "a webhook's signature"
)

var (
	anyone      = audience{public: true}
	signedIn    = audience{roles: Roles}
	readers     = audience{roles: []Role{Viewer, Operator, Deployer}}
	operators   = audience{roles: []Role{Operator}}
	starters    = audience{roles: []Role{Operator, Deployer}}
	deployers   = audience{roles: []Role{Deployer}}
	workers     = audience{roles: []Role{Worker}}
	uploaders   = audience{roles: []Role{Operator, Deployer, Worker}}
	publishers  = audience{roles: []Role{Operator}, proof: signature}
	taskHolders = audience{proof: taskToken}
)

func (a audience) String() string {
	var ways []string
	for _, role := range a.roles {
		ways = append(ways, "the role "+string(role))
	}
	if a.proof != noProof {
		ways = append(ways, string(a.proof))
	}
	return strings.Join(ways, " or ")
}

// A gate decides who gets in.
type gate struct {
	// tokens are found by their digest, so the time that a lookup takes says nothing about them.
	tokens   map[[sha256.Size]byte]*Token
	webhooks map[string]*Webhook
	origins  http.CrossOriginProtection
}

func newGate(config Config) (*gate, error) {
	g, err := Access{config.Tokens, config.Webhooks}.index()
	if err != nil {
		return nil, err
	}
	host, _, err := net.SplitHostPort(config.Listen)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%q is not an address to listen on; write it like %s", config.Listen, DefaultListen)
	case !isLoopback(host) && len(g.tokens) == 0:
		const format = "listening on %s would let anyone who can reach it run flows; give tokens, or listen on a loopback address"
		return nil, fmt.Errorf(format, config.Listen)
	}
	return g, nil
}

func isLoopback(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		return address.Unmap().IsLoopback()
	}
	return strings.EqualFold(strings.TrimSuffix(host, "."), "localhost")
}

// admit returns the caller's token, or nil if the call needs none.
func (g *gate) admit(r *http.Request, who audience) (*Token, *problem) {
	if !who.public && g.crossSite(r) {
		return nil, refuse(http.StatusForbidden, "a page of another site may not call this API")
	}
	if who.proof == taskToken || who.proof == signature && g.needsSignature(r) {
		return nil, nil
	}
	if len(g.tokens) == 0 {
		// A page can have its own name resolve to this machine, and is then of the same origin.
		if !isLoopback((&url.URL{Host: r.Host}).Hostname()) {
			const format = "without tokens this server answers only to localhost, and the Host header is %.100q"
			return nil, refuse(http.StatusForbidden, format, r.Host)
		}
		return nil, nil
	}
	if who.public {
		return nil, nil
	}
	scheme, secret, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token := g.tokens[sha256.Sum256([]byte(strings.TrimSpace(secret)))]
	switch {
	case !strings.EqualFold(scheme, "Bearer"):
		return nil, refuse(http.StatusUnauthorized, "this server needs a token, sent as Authorization: Bearer")
	case token == nil:
		return nil, refuse(http.StatusUnauthorized, "the token is not known")
	case !slices.ContainsFunc(who.roles, token.has):
		return nil, refuse(http.StatusForbidden, "%q may not do this: it needs %v", token.Name, who)
	}
	return token, nil
}

// crossSite holds reads to the rule that net/http has for writes.
func (g *gate) crossSite(r *http.Request) bool {
	return g.origins.Check(&http.Request{Method: http.MethodPost, Host: r.Host, Header: r.Header, URL: r.URL}) != nil
}

// needsSignature reports whether an event is a webhook's, and its sender does not offer a token in place of a signature.
func (g *gate) needsSignature(r *http.Request) bool {
	hook := g.webhooks[r.PathValue("name")]
	return hook != nil && (len(g.tokens) == 0 || r.Header.Get("Authorization") == "" || r.Header.Get(hook.header(r.Header)) != "")
}
