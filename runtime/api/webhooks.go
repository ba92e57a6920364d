package api

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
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
	header, idHeader string
	// timed schemes sign the time, so that a recorded request soon expires.
	timed bool
	// parse returns what is signed ahead of the body, the time, and the signatures on offer.
	parse func(value string, header http.Header) (prefix, seconds string, signatures []string)
}

var schemes = map[string]scheme{
	"body": {"X-Hub-Signature-256", "X-GitHub-Delivery", false, func(value string, _ http.Header) (string, string, []string) {
		return "", "", []string{strings.TrimPrefix(value, "sha256=")}
	}},
	"stripe": {"Stripe-Signature", "", true, func(value string, _ http.Header) (string, string, []string) {
		parts := strings.Split(value, ",")
		seconds := cmp.Or(labelled(parts, "t=")...)
		return seconds + ".", seconds, labelled(parts, "v1=")
	}},
	"standard": {"Webhook-Signature", "Webhook-Id", true, func(value string, header http.Header) (string, string, []string) {
		seconds := header.Get("Webhook-Timestamp")
		return header.Get("Webhook-Id") + "." + seconds + ".", seconds, labelled(strings.Fields(value), "v1,")
	}},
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

func (w *Webhook) header() string { return cmp.Or(w.Header, schemes[w.Scheme].header) }

// verify checks a request's signature, and returns the id of the delivery if it has one.
func (w *Webhook) verify(header http.Header, body []byte) (id string, err error) {
	scheme := schemes[w.Scheme]
	value := header.Get(w.header())
	if value == "" {
		return "", refuse(http.StatusUnauthorized, "this event must be signed in the header %s", w.header())
	}
	prefix, seconds, signatures := scheme.parse(value, header)
	mac := hmac.New(sha256.New, w.key)
	mac.Write([]byte(prefix))
	mac.Write(body)
	sum := mac.Sum(nil)
	if !slices.ContainsFunc(signatures, func(signature string) bool { return hmac.Equal(decodeSignature(signature), sum) }) {
		return "", refuse(http.StatusUnauthorized, "the signature in %s does not match the body", w.header())
	}
	if at, _ := strconv.ParseInt(seconds, 10, 64); scheme.timed && time.Since(time.Unix(at, 0)).Abs() > maxSkew {
		return "", refuse(http.StatusUnauthorized, "the signed time is more than %v from now", maxSkew)
	}
	id = header.Get(cmp.Or(w.IDHeader, scheme.idHeader))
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
