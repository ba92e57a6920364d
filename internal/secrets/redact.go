package secrets

import (
	"bytes"
	"context"
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/braidflow/braid/internal/protocol"
	"github.com/braidflow/braid/internal/transport"
	"github.com/braidflow/braid/runtime/link"
	"github.com/braidflow/braid/runtime/wire"
)

// masked stands where a secret's value was.
const masked = "***"

// Redact masks the value of every secret of this process in a text, however it is encoded there.
func Redact(text string) string {
	return mask(text, Load().allSpellings())
}

// RedactJSON is Redact for the strings in JSON that is to be part of an error.
func RedactJSON(data []byte) []byte { return maskJSON(data, Load().allSpellings()) }

// RedactOutput masks, in the strings of a task's output, the secrets that the task was given. It takes the task
// as it was before Fill. Any other value is there by chance, and is data.
func (s *Set) RedactOutput(output []byte, task *wire.Task) []byte {
	if !mayHold(output, s.allSpellings()) {
		return output
	}
	var spellings []string
	given := givenTo(task)
	for _, each := range s.secrets {
		if slices.ContainsFunc(given, func(name string) bool { return strings.EqualFold(name, each.name) }) {
			spellings = append(spellings, each.spellings...)
		}
	}
	return maskJSON(output, spellings)
}

// RedactFor is RedactOutput for a task that is known only by its token. If it matters, the scheduler is asked for the task.
func RedactFor(ctx context.Context, l *link.Link, token string, output []byte) ([]byte, error) {
	set := Load()
	partition, ok := protocol.RunPartition(token)
	if !ok || bytes.Equal(output, maskJSON(output, set.allSpellings())) {
		return output, nil
	}
	answer, err := (*transport.Link)(l).Ask(ctx, partition, &protocol.Query{Task: token})
	if err != nil {
		return nil, err
	}
	return set.RedactOutput(output, answer.Task), nil
}

// RedactLabel masks the secrets that could not be in a text by chance.
func (s *Set) RedactLabel(text string) string {
	var spellings []string
	for _, each := range s.secrets {
		if len(each.value) >= distinctive {
			spellings = append(spellings, each.spellings...)
		}
	}
	return mask(text, spellings)
}

func (s *Set) allSpellings() (spellings []string) {
	for _, each := range s.secrets {
		spellings = append(spellings, each.spellings...)
	}
	return spellings
}

// mask finds all matches before it replaces any, so that secrets that overlap leave no remnant.
func mask(text string, spellings []string) string {
	hidden := matchesInHTML(text, spellings, matches(text, spellings))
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

var entity = regexp.MustCompile(`&#?\w+;`)

// matchesInHTML adds to matched the spellings that appear once a text's entities are read.
func matchesInHTML(text string, spellings []string, matched []bool) []bool {
	if len(spellings) == 0 || !entity.MatchString(text) {
		return matched
	}
	// Each piece is an entity, or a byte between them.
	var read strings.Builder
	var sources [][2]int
	add := func(piece string, from, to int) {
		read.WriteString(piece)
		for range len(piece) {
			sources = append(sources, [2]int{from, to})
		}
	}
	next := 0
	for _, span := range append(entity.FindAllStringIndex(text, -1), []int{len(text), len(text)}) {
		for ; next < span[0]; next++ {
			add(text[next:next+1], next, next+1)
		}
		add(html.UnescapeString(text[span[0]:span[1]]), span[0], span[1])
		next = span[1]
	}
	for i, hidden := range matches(read.String(), spellings) {
		for at := sources[i][0]; hidden && at < sources[i][1]; at++ {
			if matched == nil {
				matched = make([]bool, len(text))
			}
			matched[at] = true
		}
	}
	return matched
}
