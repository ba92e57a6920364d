package juel

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/braidflow/braid/internal/expression/language"
)

type tokenKind uint8

const (
	symbolToken tokenKind = iota
	wordToken
	literalToken
)

type token struct {
	kind  tokenKind
	text  string
	value any
}

var (
	numberPattern = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?`)
	wordPattern   = regexp.MustCompile(`^[\pL_$][\pL\pM\pN_$]*`)
	symbolPattern = regexp.MustCompile(`^(&&|\|\||\+=|[=!<>]=|[-+*/%<>!?:.,()\[\]}])`)

	literalWords = map[string]any{"true": true, "false": false, "null": nil}
	// spelled are the operators that are written as words.
	spelled = map[string]string{
		"and": "&&", "or": "||", "not": "!", "eq": "==", "ne": "!=", "lt": "<", "gt": ">", "le": "<=", "ge": ">=",
		"div": "/", "mod": "%", "empty": "empty",
	}
)

// scan reads the tokens up to and including the closing brace, and returns what follows.
func scan(text string) (tokens []token, rest string, err error) {
	rest = text
	for len(text)-len(rest) <= language.MaxLength {
		rest = strings.TrimLeftFunc(rest, unicode.IsSpace)
		if rest == "" {
			return nil, "", errors.New(`the closing "}" is missing`)
		}
		next, err := scanToken(rest)
		if err != nil {
			return nil, "", err
		}
		tokens = append(tokens, next)
		rest = rest[len(next.text):]
		if next.text == "}" {
			return tokens, rest, nil
		}
	}
	return nil, "", fmt.Errorf("an expression can be up to %d KiB", language.MaxLength>>10)
}

func scanToken(text string) (token, error) {
	if text[0] == '\'' || text[0] == '"' {
		return scanString(text)
	}
	if number := numberPattern.FindString(text); number != "" {
		if whole, err := strconv.Atoi(number); err == nil {
			return token{literalToken, number, whole}, nil
		}
		fraction, err := strconv.ParseFloat(number, 64)
		if err != nil || !strings.ContainsAny(number, ".eE") {
			return token{}, fmt.Errorf("the number %.40s does not fit 64 bits", number)
		}
		return token{literalToken, number, fraction}, nil
	}
	if word := wordPattern.FindString(text); word != "" {
		return token{kind: wordToken, text: word}, nil
	}
	if symbol := symbolPattern.FindString(text); symbol != "" {
		return token{text: symbol}, nil
	}
	if text[0] == '=' {
		return token{}, errors.New(`"=" is no operator; compare with "=="`)
	}
	return token{}, fmt.Errorf("unexpected %.1q", text)
}

func scanString(text string) (token, error) {
	var value []byte
	for i := 1; i < len(text); i++ {
		if text[i] == text[0] {
			return token{literalToken, text[:i+1], string(value)}, nil
		}
		if text[i] == '\\' && i+1 < len(text) && strings.IndexByte(`\'"`, text[i+1]) >= 0 {
			i++
		}
		value = append(value, text[i])
	}
	return token{}, errors.New("a string has no closing quote")
}

// operator returns the token's symbol, however it is spelled.
func (t token) operator() string {
	if t.kind == symbolToken {
		return t.text
	}
	return spelled[t.text]
}
