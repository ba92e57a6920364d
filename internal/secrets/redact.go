package secrets

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/link"
	"github.com/braidflow/braid/runtime/wire"
)

// masked stands where a secret's value was.
const masked = "***"

// distinctive is the length from which a value in an unrelated output is taken to be the secret, and not chance.
const distinctive = 6

// Redact masks the value of every secret of this process in a text, also where it is JSON-, URL- or base64-encoded.
func Redact(text string) string {
	return mask(text, Load().allSpellings())
}

// RedactJSON is Set.RedactJSON for the secrets of this process.
func RedactJSON(output []byte, used ...wire.Secret) []byte {
	return Load().RedactJSON(output, used)
}

// RedactFor is RedactJSON for a task that is known only by its token.
// If it matters which secrets the task used, the scheduler is asked.
func RedactFor(ctx context.Context, l *link.Link, token string, output []byte) ([]byte, error) {
	set := Load()
	redacted := set.RedactJSON(output, nil)
	partition, ok := protocol.RunPartition(token)
	if !ok || bytes.Equal(redacted, maskJSON(output, set.allSpellings())) {
		return redacted, nil
	}
	answer, err := (*transport.Link)(l).Ask(ctx, partition, &protocol.Query{Secrets: token})
	if err != nil {
		return nil, err
	}
	return set.RedactJSON(output, answer.Secrets), nil
}

// RedactJSON masks secrets in the strings, keys and numbers of an output, which stays valid JSON.
// A secret of under six bytes could be there by chance, so it is masked only if it is among those used.
// Files stay as they are, since a changed one could not be opened.
func (s *Set) RedactJSON(output []byte, used []wire.Secret) []byte {
	return maskJSON(output, s.spellingsFor(used))
}

// RedactLabel masks the secrets that could not be in a text by chance.
func (s *Set) RedactLabel(text string) string { return mask(text, s.spellingsFor(nil)) }

func (s *Set) spellingsFor(used []wire.Secret) (spellings []string) {
	for _, each := range s.secrets {
		names := func(reference wire.Secret) bool { return strings.EqualFold(reference.Name, each.name) }
		if len(each.value) >= distinctive || slices.ContainsFunc(used, names) {
			spellings = append(spellings, each.spellings...)
		}
	}
	return spellings
}

func (s *Set) allSpellings() (spellings []string) {
	for _, each := range s.secrets {
		spellings = append(spellings, each.spellings...)
	}
	return spellings
}

// mask finds all matches before it replaces any, so that secrets that overlap leave no remnant.
func mask(text string, spellings []string) string {
	hidden := matches(text, spellings)
	if hidden == nil {
		return text
	}
	var result strings.Builder
	for i := range hidden {
		if !hidden[i] {
			result.WriteByte(text[i])
		} else if i == 0 || !hidden[i-1] {
			result.WriteString(masked)
		}
	}
	return result.String()
}

// matches says of each byte of a text whether it is part of a spelling. It returns nil if none is.
func matches(text string, spellings []string) (matched []bool) {
	for _, spelling := range spellings {
		end := 0
		for from := 0; ; from++ {
			at := strings.Index(text[from:], spelling)
			if at < 0 {
				break
			}
			if matched == nil {
				matched = make([]bool, len(text))
			}
			from += at
			for end = max(end, from); end < from+len(spelling); end++ {
				matched[end] = true
			}
		}
	}
	return matched
}
