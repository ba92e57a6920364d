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

type proxyChooser = func(*http.Request) (*url.URL, error)

// guardProxy checks the target of a call that goes through a proxy, since the dialer then sees only the proxy.
func guardProxy(choose proxyChooser) proxyChooser {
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
