package api

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxSkew is how far a signed time may be from now.
const maxSkew = 5 * time.Minute

// A Webhook lets whoever knows a secret publish one event, by signing each body with HMAC-SHA256.
type Webhook struct {
	Event  string `yaml:"event"`
	Secret string `yaml:"secret"`
	// Scheme says what is signed: "body", the default, "stripe" or "standard".
	Scheme string `yaml:"scheme"`
	// Header holds the signature, and IDHeader the id that a redelivery repeats. They default to the scheme's.
	Header   string `yaml:"header"`
	IDHeader string `yaml:"id_header"`

	key []byte
}

// A scheme is one way to sign a request.
type scheme struct {
	// headers are those that may hold the signature. The first is the usual one.
	headers []string
	// timed schemes sign the time, so that a recorded request soon expires.
	timed bool
	// parse reads a request whose signature is in the named header.
	parse func(header http.Header, name string) claim
}

// A claim is what a request says of its signing.
type claim struct {
	// prefix is signed ahead of the body.
	prefix      string
	seconds, id string
	signatures  []string
}

var schemes = map[string]scheme{
	"body":     {[]string{"X-Hub-Signature-256"}, false, parseBody},
	"stripe":   {[]string{"Stripe-Signature"}, true, parseStripe},
	"standard": {[]string{"Webhook-Signature", "Svix-Signature"}, true, parseStandard},
}

func parseBody(header http.Header, name string) claim {
	return claim{id: header.Get("X-GitHub-Delivery"), signatures: []string{strings.TrimPrefix(header.Get(name), "sha256=")}}
}

func parseStripe(header http.Header, name string) claim {
	parts := strings.Split(header.Get(name), ",")
	seconds := cmp.Or(labelled(parts, "t=")...)
	return claim{prefix: seconds + ".", seconds: seconds, signatures: labelled(parts, "v1=")}
}

// parseStandard also takes the headers that a sender names after itself: Svix-Id goes with Svix-Signature.
func parseStandard(header http.Header, name string) claim {
	sender := strings.TrimSuffix(strings.ToLower(name), "signature")
	id := cmp.Or(header.Get("Webhook-Id"), header.Get(sender+"id"))
	seconds := cmp.Or(header.Get("Webhook-Timestamp"), header.Get(sender+"timestamp"))
	signatures := labelled(strings.Fields(header.Get(name)), "v1,")
	return claim{prefix: id + "." + seconds + ".", seconds: seconds, id: id, signatures: signatures}
}

func labelled(parts []string, label string) (values []string) {
	for _, part := range parts {
		if value, found := strings.CutPrefix(strings.TrimSpace(part), label); found {
			values = append(values, value)
		}
	}
	return values
}

func (w *Webhook) prepare() (err error) {
	w.Scheme = cmp.Or(w.Scheme, "body")
	w.Secret = strings.TrimSpace(w.Secret)
	if _, known := schemes[w.Scheme]; !known {
		return fmt.Errorf("the scheme %q is not one of %v", w.Scheme, slices.Sorted(maps.Keys(schemes)))
	}
	w.key = []byte(w.Secret)
	if w.Scheme == "standard" {
		if w.key, err = base64.StdEncoding.DecodeString(strings.TrimPrefix(w.Secret, "whsec_")); err != nil {
			return errors.New("a secret of the standard scheme is base64, with or without whsec_ ahead of it")
		}
	}
	if len(w.key) < MinTokenLength {
		return fmt.Errorf("its secret is shorter than %d bytes", MinTokenLength)
	}
	return nil
}

// header names the one that holds a request's signature, or should.
func (w *Webhook) header(given http.Header) string {
	names := schemes[w.Scheme].headers
	found := slices.IndexFunc(names, func(name string) bool { return given.Get(name) != "" })
	return cmp.Or(w.Header, names[max(found, 0)])
}

// verify checks a request's signature, and returns the id of the delivery if it has one.
func (w *Webhook) verify(header http.Header, body io.Reader) (id string, err error) {
	scheme := schemes[w.Scheme]
	name := w.header(header)
	if header.Get(name) == "" {
		return "", refuse(http.StatusUnauthorized, "this event must be signed in the header %s", name)
	}
	claimed := scheme.parse(header, name)
	mac := hmac.New(sha256.New, w.key)
	mac.Write([]byte(claimed.prefix))
	if _, err := io.Copy(mac, body); err != nil {
		return "", err
	}
	sum := mac.Sum(nil)
	matches := func(signature string) bool { return hmac.Equal(decodeSignature(signature), sum) }
	if !slices.ContainsFunc(claimed.signatures, matches) {
		return "", refuse(http.StatusUnauthorized, "the signature in %s does not match the body", name)
	}
	if at, _ := strconv.ParseInt(claimed.seconds, 10, 64); scheme.timed && time.Since(time.Unix(at, 0)).Abs() > maxSkew {
		return "", refuse(http.StatusUnauthorized, "the signed time is more than %v from now", maxSkew)
	}
	id = claimed.id
	if w.IDHeader != "" {
		id = header.Get(w.IDHeader)
	}
	if len(id) > maxIdempotencyKey {
		return "", invalid("the id of the delivery is longer than %d bytes", maxIdempotencyKey)
	}
	return id, nil
}

// decodeSignature reads hex or base64. What is neither matches nothing.
func decodeSignature(text string) []byte {
	decode := base64.StdEncoding.DecodeString
	if len(text) == 2*sha256.Size {
		decode = hex.DecodeString
	}
	if sum, err := decode(text); err == nil {
		return sum
	}
	return nil
}
