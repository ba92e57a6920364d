package executors

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/link"
	"github.com/braidflow/braid/runtime/wire"
)

// Masked stands where a secret's value was.
const Masked = "***"

// distinctive is the length from which a value in an unrelated output is taken to be the secret, and not chance.
const distinctive = 6

// Redact masks the value of every secret of this process in a text, also where it is JSON-, URL- or base64-encoded.
func Redact(text string) string {
	return mask(text, loadMasks().forms(anySecret))
}

// RedactJSON masks secrets in the strings, keys and numbers of an output, which stays valid JSON.
// A secret of under six bytes could be there by chance, so it is masked only if it is among those used.
func RedactJSON(output []byte, used ...wire.Secret) []byte {
	return loadMasks().redactJSON(output, used)
}

// RedactFor is RedactJSON for a task that is known only by its token. If it matters which secrets the task used, the scheduler is asked.
func RedactFor(ctx context.Context, l *link.Link, token string, output []byte) ([]byte, error) {
	m := loadMasks()
	masked := m.redactJSON(output, nil)
	partition, ok := protocol.RunPartition(token)
	if !ok || bytes.Equal(masked, maskJSON(output, m.forms(anySecret))) {
		return masked, nil
	}
	answer, err := (*transport.Link)(l).Ask(ctx, partition, &protocol.Query{Secrets: token})
	if err != nil {
		return nil, err
	}
	return m.redactJSON(output, answer.Secrets), nil
}

func anySecret(*secretMask) bool { return true }

// A secretMask has the ways in which one secret may be written.
type secretMask struct {
	name, value string
	forms       []string
}

type masks struct {
	variables []string
	secrets   []secretMask
}

var cachedMasks atomic.Pointer[masks]

// knownMasks spares each task a look at the environment.
func knownMasks() *masks {
	if known := cachedMasks.Load(); known != nil {
		return known
	}
	return loadMasks()
}

func loadMasks() *masks {
	variables := slices.DeleteFunc(os.Environ(), func(variable string) bool { return !strings.HasPrefix(variable, SecretPrefix) })
	if known := cachedMasks.Load(); known != nil && slices.Equal(known.variables, variables) {
		return known
	}
	loaded := &masks{variables: variables}
	for _, variable := range variables {
		name, value, _ := strings.Cut(strings.TrimPrefix(variable, SecretPrefix), "=")
		loaded.secrets = append(loaded.secrets, secretMask{name, value, formsOf(value)})
	}
	cachedMasks.Store(loaded)
	return loaded
}

func (m *masks) has(value string) bool {
	return slices.ContainsFunc(m.secrets, func(s secretMask) bool { return s.value == value })
}

func (m *masks) forms(wanted func(*secretMask) bool) (forms []string) {
	for i := range m.secrets {
		if wanted(&m.secrets[i]) {
			forms = append(forms, m.secrets[i].forms...)
		}
	}
	return forms
}

func formsOf(value string) (forms []string) {
	values := []string{value, strings.TrimSpace(value)}
	if address, err := url.Parse(value); err == nil {
		if password, _ := address.User.Password(); len(password) >= distinctive {
			values = append(values, password)
		}
	}
	unquoted := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	for _, v := range values {
		forHTML, _ := json.Marshal(v) // a string always encodes
		plain := unquoted(string(encodePlainly(v)))
		forms = append(forms, v, plain, strings.ReplaceAll(plain, "/", `\/`), unquoted(string(forHTML)), unquoted(strconv.Quote(v)), unquoted(strconv.QuoteToASCII(v)),
			percentEncode(v), url.QueryEscape(v), url.PathEscape(v), url.User(v).String(), (&url.URL{Path: v}).EscapedPath())
		forms = append(forms, base64Forms(v)...)
	}
	slices.Sort(forms)
	return slices.DeleteFunc(slices.Compact(forms), func(form string) bool { return strings.TrimSpace(form) == "" })
}

// base64Forms returns the digits that a value alone decides, at each of the three alignments that
// it can have within a longer text, such as the "user:password" of basic authentication.
func base64Forms(value string) (forms []string) {
	for _, encoding := range []*base64.Encoding{base64.StdEncoding, base64.URLEncoding} {
		forms = append(forms, encoding.EncodeToString([]byte(value)))
		for shift := range 3 {
			const tooCommon = 3
			digits := encoding.EncodeToString(append(make([]byte, shift), value...))
			if first, end := (shift*8+5)/6, (shift+len(value))*8/6; end-first > tooCommon {
				forms = append(forms, digits[first:end])
			}
		}
	}
	return forms
}

// mask finds all matches before it replaces any, so that secrets that overlap leave no remnant.
func mask(text string, forms []string) string {
	var hidden []bool
	for _, form := range forms {
		for from, marked := 0, 0; ; from++ {
			at := strings.Index(text[from:], form)
			if at < 0 {
				break
			}
			if hidden == nil {
				hidden = make([]bool, len(text))
			}
			from += at
			for marked = max(marked, from); marked < from+len(form); marked++ {
				hidden[marked] = true
			}
		}
	}
	if hidden == nil {
		return text
	}
	var masked strings.Builder
	for i := range hidden {
		if !hidden[i] {
			masked.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			masked.WriteString(Masked)
		}
	}
	return masked.String()
}

var jsonScalar = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*`)

func (m *masks) redactJSON(output []byte, used []wire.Secret) []byte {
	return maskJSON(output, m.forms(func(s *secretMask) bool {
		return len(s.value) >= distinctive || slices.ContainsFunc(used, func(mark wire.Secret) bool { return strings.EqualFold(mark.Name, s.name) })
	}))
}

func maskJSON(output []byte, forms []string) []byte {
	if len(forms) == 0 || !bytes.Contains(output, []byte(`\`)) && !slices.ContainsFunc(forms, func(form string) bool { return bytes.Contains(output, []byte(form)) }) {
		return output
	}
	return jsonScalar.ReplaceAllFunc(output, func(scalar []byte) []byte {
		text := string(scalar)
		if scalar[0] == '"' {
			_ = json.Unmarshal(scalar, &text) // what is no valid string is searched as it stands
		}
		if masked := mask(text, forms); masked != text {
			return encodePlainly(masked)
		}
		return scalar
	})
}
