package httpcall

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/braidflow/braid/executors/internal/call"
	"github.com/braidflow/braid/internal/secrets"
)

// onlyReads reports whether a method changes nothing.
func onlyReads(method string) bool {
	return method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions
}

// keepMethod gives a redirect the status under which net/http sends the same method and body again.
// It leaves a 302 to a change alone: services send that both for "done, see there" and for "ask there".
func (o *outgoing) keepMethod(response *http.Response) {
	switch status := response.StatusCode; {
	case response.Header.Get("Location") == "" || slices.Contains(o.accept, status):
	case status == http.StatusMovedPermanently:
		response.StatusCode = http.StatusPermanentRedirect
	case status == http.StatusFound && onlyReads(response.Request.Method):
		response.StatusCode = http.StatusTemporaryRedirect
	}
}

// leftUndone reports whether a change was answered with a redirect that was not followed.
func leftUndone(response *http.Response) bool {
	status := response.StatusCode
	redirected := status/100 == 3 && status != http.StatusSeeOther && status != http.StatusNotModified
	return redirected && !onlyReads(response.Request.Method)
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
	origin := outgoingOf(next)
	switch status := next.Response.StatusCode; {
	case slices.Contains(origin.accept, status):
		return http.ErrUseLastResponse
	case status == http.StatusFound:
		return call.Invalid("302 Found, which does not say whether the request was carried out; " +
			"call the address that it leads to, or add 302 to accept if it means success")
	case len(via) > maxRedirects:
		return call.Invalid("more than %d redirects", maxRedirects)
	}
	next.Header.Del("Referer")
	first := via[0]
	leavesService := func(hop *http.Request) bool { return !sameService(first.URL, hop.URL) }
	if !slices.ContainsFunc(via, leavesService) && !leavesService(next) {
		return nil
	}
	takesSecret := holdsSecret(next.URL.String()) || next.Body != nil && origin.bodyHoldsSecret()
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

// bodyHoldsSecret also reads the body as the node gave it, since a charset can hide a secret from the search.
func (o *outgoing) bodyHoldsSecret() bool {
	return holdsSecret(string(o.body.Inline())) || !o.body.HasFile() && holdsSecret(string(o.given))
}

func holdsSecret(text string) bool { return secrets.Redact(text) != text }
