package httpcall

import (
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/executors"
)

// These tests call the guards directly, and open no connection.

func TestTheDialerRefusesLinkLocalAndMetadataAddresses(t *testing.T) {
	for _, host := range []string{
		"169.254.169.254", "169.254.170.2", "[::ffff:169.254.169.254]", "[64:ff9b::a9fe:a9fe]", "[fe80::1%eth0]", "224.0.0.251",
		"[fd00:ec2::254]", "[fd00:ec2::254%1]", "[fd20:ce::254]", "100.100.100.200", "168.63.129.16", "192.0.0.192",
	} {
		var failure *executors.Failure
		require.ErrorAs(t, dialer.Control("tcp", host+":80", nil), &failure, host)
		require.True(t, failure.Permanent)
	}
	for _, host := range []string{"127.0.0.1", "[::1]", "10.1.2.3", "192.0.2.1", "[fd12::1]"} {
		require.NoError(t, dialer.Control("tcp", host+":80", nil))
	}
}

func parse(t *testing.T, text string) *url.URL {
	address, err := url.Parse(text)
	require.NoError(t, err)
	return address
}

func TestAProxyIsNoWayRoundTheGuard(t *testing.T) {
	proxy := parse(t, "http://proxy.example")
	choose := guardProxy(http.ProxyURL(proxy))
	_, err := choose(&http.Request{URL: parse(t, "http://169.254.169.254/")})
	require.ErrorContains(t, err, "link-local")
	chosen, err := choose(&http.Request{URL: parse(t, "http://192.0.2.1/")})
	require.NoError(t, err)
	require.Same(t, proxy, chosen)
}

func TestWhichRedirectsStayWithTheService(t *testing.T) {
	for to, same := range map[string]bool{
		"https://A.example:443/x": true, "http://a.example": false, "https://a.example:8443": false, "https://sub.a.example": false,
	} {
		require.Equal(t, same, sameService(parse(t, "https://a.example"), parse(t, to)), to)
	}
	require.True(t, sameService(parse(t, "http://a.example"), parse(t, "https://a.example")))
}

func TestARefStaysUnderItsConnection(t *testing.T) {
	const base = "https://a.example/v1/"
	for ref, want := range map[string]string{
		"orders": base + "orders", "/orders?next=https://b.example": base + "orders?next=https://b.example", base + "page/2": base + "page/2",
		"//b.example/x": base + "/b.example/x", "@b.example": base + "@b.example",
	} {
		address, err := locate(base, ref)
		require.NoError(t, err, ref)
		require.Equal(t, want, address.String())
	}
	for _, ref := range []string{"https://b.example/v1/", "http://a.example/v1/", "https://a.example/v10", "../admin", "x/%2e%2e/%2E%2E/admin"} {
		_, err := locate(base, ref)
		require.ErrorContains(t, err, "outside the connection", ref)
	}
}

func TestRetryAfter(t *testing.T) {
	now := time.Date(2027, 1, 2, 3, 4, 0, 0, time.UTC)
	inAMinute := now.Add(time.Minute).Format(http.TimeFormat)
	for value, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "NaN": 0, "7": 7 * time.Second, "99999999999999999999": 24 * time.Hour,
		inAMinute: time.Minute, now.Add(-time.Minute).Format(http.TimeFormat): 0,
	} {
		require.Equal(t, want, retryAfter(http.Header{"Retry-After": {value}}, now), value)
	}
	require.Equal(t, time.Minute, retryAfter(http.Header{"Retry-After": {inAMinute}, "Date": {now.Format(http.TimeFormat)}}, now.Add(time.Hour)))
}
