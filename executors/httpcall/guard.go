package httpcall

import (
	"cmp"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/braidflow/braid/executors/internal/call"
	"github.com/braidflow/braid/internal/secrets"
)

// dialer checks the address that a name resolved to, just before it connects, so no DNS answer gets round the check.
var dialer = &net.Dialer{Timeout: 10 * time.Second, Control: func(_, address string, _ syscall.RawConn) error {
	resolved, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	return checkAddress(resolved.Addr())
}}

// metadataServices are the clouds' addresses that are not link-local.
var metadataServices = []netip.Prefix{
	netip.MustParsePrefix("fd00:ec2::/32"),      // AWS
	netip.MustParsePrefix("fd20:ce::254/128"),   // Google
	netip.MustParsePrefix("168.63.129.16/32"),   // Azure
	netip.MustParsePrefix("100.100.100.200/32"), // Alibaba
	netip.MustParsePrefix("192.0.0.192/32"),     // Oracle
}

var nat64 = netip.MustParsePrefix("64:ff9b::/96")

func checkAddress(address netip.Addr) error {
	address = address.WithZone("").Unmap()
	if nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	isMetadata := slices.ContainsFunc(metadataServices, func(p netip.Prefix) bool { return p.Contains(address) })
	if address.IsLinkLocalUnicast() || address.IsLinkLocalMulticast() || isMetadata {
		return call.Invalid("%s is a link-local or cloud metadata address, which http nodes may not call", address)
	}
	return nil
}

// guardProxy checks the target of a call that goes through a proxy, since the dialer then sees only the proxy.
func guardProxy(choose func(*http.Request) (*url.URL, error)) func(*http.Request) (*url.URL, error) {
	return func(request *http.Request) (*url.URL, error) {
		proxy, err := choose(request)
		if proxy == nil {
			return nil, err
		}
		// The error is dropped because some names are known only to the proxy.
		addresses, _ := net.DefaultResolver.LookupNetIP(request.Context(), "ip", request.URL.Hostname())
		for _, address := range addresses {
			if err := checkAddress(address); err != nil {
				return nil, err
			}
		}
		return proxy, nil
	}
}

func sameOrigin(a, b *url.URL) bool {
	port := func(u *url.URL) string {
		return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
	}
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && port(a) == port(b)
}

// sameService also allows for the move from http to https on the usual ports.
func sameService(from, to *url.URL) bool {
	upgraded := from.Scheme == "http" && to.Scheme == "https" && from.Port() == "" && strings.EqualFold(from.Host, to.Host)
	return sameOrigin(from, to) || upgraded
}

// harmless lists the headers that may follow a redirect to another host. Any other might be a credential.
var harmless = []string{"Accept", "Accept-Language", "User-Agent", "Traceparent", call.HeaderType, call.HeaderKey}

func checkRedirect(next *http.Request, via []*http.Request) error {
	const maxRedirects = 10
	if len(via) > maxRedirects {
		return call.Invalid("more than %d redirects", maxRedirects)
	}
	next.Header.Del("Referer")
	first := via[0]
	leavesService := func(hop *http.Request) bool { return !sameService(first.URL, hop.URL) }
	if !slices.ContainsFunc(via, leavesService) && !leavesService(next) {
		return nil
	}
	var body call.Body
	if next.Body != nil {
		body, _ = first.Context().Value(bodyKey{}).(call.Body)
	}
	takesSecret := holdsSecret(next.URL.String()) || holdsSecret(string(body.Inline()))
	if takesSecret || first.Header.Get(call.HeaderToken) != "" {
		return call.Invalid("the redirect to %s was not followed: it would take a secret or the task's token to another host",
			next.URL.Host)
	}
	for name, values := range next.Header {
		if !slices.Contains(harmless, name) || slices.ContainsFunc(values, holdsSecret) {
			delete(next.Header, name)
		}
	}
	return nil
}

func holdsSecret(text string) bool { return secrets.Redact(text) != text }
