package expression_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/compiler/escape"
	"github.com/braidflow/braid/internal/expression"
	"github.com/braidflow/braid/internal/expression/native"
	"github.com/braidflow/braid/internal/jsonvalue"
)

type scope map[string]any

func (s scope) Value(name string) any      { return s[name] }
func (scope) Spend(int)                    {}
func (s scope) Member(root, id string) any { return s[root+"."+id] }

func sample(t testing.TB) scope {
	input, err := jsonvalue.Decode([]byte(`{"big": 9007199254740993, "huge": 123456789012345678901234567890, "price": 0.1, "long": 99999999999999.99, "text": "${input.big}",
		"list": [3, 1, 2, 1], "none": null, "path": "a/../b?x=1#y", "rows": [{"k": "b", "n": 1}, {"k": "a", "n": 2}, {"k": "b", "n": 3}]}`))
	require.NoError(t, err)
	return scope{"input": input, "nodes.a-b": 1, "nodes.订单": 2}
}

func parse(text string) (*plan.Expr, error) { return parseIn(plan.LatestEdition, text) }

func parseIn(edition plan.Edition, text string) (*plan.Expr, error) {
	return native.ParseTemplate(text, func(source string) (*plan.Expr, error) {
		code := native.Code(edition, source)
		_, err := native.Compile(code)
		return code, err
	})
}

// render gives a template's value as JSON, or its error.
func render(template *plan.Expr, in scope) string {
	value, err := expression.Eval(template, in)
	var data []byte
	if err == nil {
		data, err = jsonvalue.Encode(value)
	}
	if err != nil {
		return "error: " + err.Error()
	}
	return string(data)
}

func evaluate(t *testing.T, edition plan.Edition, text string) string {
	template, err := parseIn(edition, text)
	if err != nil {
		return "error: " + err.Error()
	}
	return render(template, sample(t))
}

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		`${input.big}`:                                              `9007199254740993`,
		`${input.big + 2}`:                                          `9007199254740995`,
		`${input.big == 9007199254740992}`:                          `false`,
		`${max(input.big, 1)}`:                                      `9007199254740993`,
		`${sum([input.big, 0])}`:                                    `9007199254740993`,
		`${int("9007199254740993")}`:                                `9007199254740993`,
		`${string(input.big)}`:                                      `"9007199254740993"`,
		`${string(input.rows[0])}`:                                  `"{\"k\":\"b\",\"n\":1}"`,
		`${fromJSON(toJSON(input)).big}`:                            `9007199254740993`,
		`${toJSON([1, "<a>"])}`:                                     `"[1,\"<a>\"]"`,
		`${round(input.big)}`:                                       `9007199254740993`,
		`${round(2.5) + floor(1.5)}`:                                `4`,
		`${input.huge}`:                                             `123456789012345678901234567890`,
		`${input.price}`:                                            `0.1`,
		`${7 / 2}`:                                                  `3.5`,
		`${input.text}`:                                             `"${input.big}"`,
		`$${input.big}`:                                             `"${input.big}"`,
		`#${input.big} ${input.none}${input.list}`:                  `"#9007199254740993 [3,1,2,1]"`,
		`${ {"a": "}"}.a }`:                                         `"}"`,
		`${input.missing}`:                                          `null`,
		`${input.none?.a ?? 5}`:                                     `5`,
		`${input.none == null}`:                                     `true`,
		`${nodes["a-b"] + nodes.订单}`:                                `3`,
		`${filter(input.list, # > 5)}`:                              `[]`,
		`${sort(uniq(input.list))}`:                                 `[1,2,3]`,
		`${len(uniq(1..100000))}`:                                   `100000`,
		`${sum(input.rows, .n)}`:                                    `6`,
		`${keys(groupBy(input.rows, .k))}`:                          `["a","b"]`,
		`${groupBy(input.list, # % 2)}`:                             `{"0":[2],"1":[3,1,1]}`,
		`${fromPairs([["b", 1], ["a", 2]])}`:                        `{"a":2,"b":1}`,
		`${values({"b": 1, "a": 2})}`:                               `[2,1]`,
		`${join(input.list, "-")}`:                                  `"3-1-2-1"`,
		`${let n = 2; n * n}`:                                       `4`,
		`${2 in input.list && "k" in input.rows[0]}`:                `true`,
		`${date("2027-01-31") + duration("24h")}`:                   `"2027-02-01T00:00:00Z"`,
		`${input.list[floor(1.5)] % ceil(1.5)}`:                     `1`,
		`${input.path matches "^a/" && input.none not matches "a"}`: `true`,
		`${input.list[-1] + abs(-2)}`:                               `3`,
		`${input.path[:1] + trim("-b-", "-")}`:                      `"ab"`,
		`${date("2027-01-01 09:00", "2006-01-02 15:04", "Asia/Tokyo").UTC().Format("15h")}`: `"00h"`,
		`${let o = fromPairs(map(1..20000, [#, 1])); count(1..20000, string(#) in o)}`:      `20000`,
		`${input.big / 1}`:                                                            `9007199254740993`,
		`${input.list[4 / 2] + 9 / 3 % 2}`:                                            `3`,
		`${["客户订单"[:2], "客户订单"[-1:], "é-b"[1:9]]}`:                                    `["客户","单","-b"]`,
		`${[input.list[1:3], input.list[2:], input.none?.a[1:]]}`:                     `[[1,2],[2,1],null]`,
		`${let s = "é-è-a"; s[indexOf(s, "-") + 1:lastIndexOf(s, "-")]}`:              `"è"`,
		`${[!input.none, not input.missing, input.none && true, input.none or true]}`: `[true,true,false,true]`,
		`${[input.none ? 1 : 2, input.none?.a ? 1 : 2, !input.none?.a]}`:              `[2,2,true]`,
		`${[filter(input.rows, .urgent), any(input.rows, .urgent)]}`:                  `[[],false]`,
		`${fromJSON("[9007199254740993.0, 1.5e300]")}`:                                `[9007199254740993.0,1.5e+300]`,
		`${duration("90m")}`:                                                          `"1h30m0s"`,
	} {
		assert.Equal(t, want, evaluate(t, plan.FirstEdition, text), text)
		assert.Equal(t, want, evaluate(t, plan.SecondEdition, text), text)
	}
}

func TestErrors(t *testing.T) {
	const costly = "more than 2000000 steps"
	doubling := `let a = [1, 1]; let b = [a, a, a, a, a, a, a, a]; let c = [b, b, b, b, b, b, b, b]; let d = [c, c, c, c, c, c, c, c];
		let e = [d, d, d, d, d, d, d, d]; let f = [e, e, e, e, e, e, e, e]; let g = [f, f, f, f, f, f, f, f];
		let h = [g, g, g, g, g, g, g, g]; let i = [h, h, h, h, h, h, h, h]; let j = [i, i, i, i, i, i, i, i]; let k = [j, j, j, j, j, j, j, j]; `
	for source, want := range map[string]string{
		`input.big * input.big`:                           "does not fit",
		`9223372036854775807 + 1`:                         "does not fit",
		`-9223372036854775807 - 2`:                        "does not fit",
		`-(-9223372036854775807 - 1)`:                     "does not fit",
		`(-9223372036854775807 - 1) / -1`:                 "does not fit",
		`input.big && true`:                               "must be true or false, not 9007199254740993",
		`input.none || "text"`:                            "mismatched types",
		`input.none > 1`:                                  "null > int",
		`input.list + input`:                              "array + object",
		`indexOf(input.list, 1)`:                          "use findIndex",
		`int(1e30)`:                                       "does not fit",
		`1 % (input.big - input.big)`:                     "divide by zero",
		`1 / 0`:                                           "by zero",
		`input.none.a`:                                    `none is null, which has no field "a"`,
		`timezone("Local")`:                               "Local",
		`date("2027-01-01", "2006-01-02", "Local")`:       "Local",
		`let l = 1..2000; count(l, count(l, # > 0) > 0)`:  costly,
		`reduce(1..40, #acc + #acc, "x")`:                 costly,
		`let s = repeat("x", 100000); replace(s, "x", s)`: costly,
		`let s = repeat("x", 900000); count(1..100000, s startsWith s)`: costly,
		`let s = repeat("x", 900000); count(1..100000, s < s)`:          costly,
		`let s = repeat("x", 900000); count(1..100000, len(s) > 0)`:     costly,
		`let l = 1..100000; count(l, max(1, l) > 0)`:                    costly,
		`repeat("x", 500000) matches repeat("x?", 5000) + "y"`:          costly,
		`date("2027-01-01").Local()`:                                    "Local",
		`input.path matches "("`:                                        "missing closing",
		`fromJSON("1 2")`:                                               "is not JSON",
		`groupBy([1, "1"], #)`:                                          "stands for two",
		`let s = repeat("x", 900000); sortBy(1..100000, s)`:             costly,
		`count(1..100000, timezone("Asia/Tokyo") != null)`:              costly,
		`1..1000000000`:              "memory budget",
		doubling + `k == k`:          costly,
		doubling + `flatten(k)`:      costly,
		doubling + `k`:               "larger than 32 MiB",
		doubling + `groupBy([k], 1)`: "larger than 32 MiB",
		`reduce(1..500, [#acc], 0)`:  "nested more than 100",
	} {
		for _, edition := range []plan.Edition{plan.FirstEdition, plan.SecondEdition} {
			got := evaluate(t, edition, "${"+source+"}")
			assert.Contains(t, got[:min(len(got), 2000)], want, "%s, in edition %d", source, edition)
		}
	}
}

func TestValuesStayInTheirPartOfAURL(t *testing.T) {
	for text, want := range map[string]string{
		`https://a.example/${input.path}/x`:    `"https://a.example/a%2F..%2Fb%3Fx%3D1%23y/x"`,
		`https://a.example/?q=${"a b&c=d"}`:    `"https://a.example/?q=a%20b%26c%3Dd"`,
		`https://${"eu"}.a.example:${8443}/`:   `"https://eu.a.example:8443/"`,
		`${"https://b.example/v1"}/${"a/b"}`:   `"https://b.example/v1/a%2Fb"`,
		`https://a.example/${".."}/x`:          `error: the value ".." would change the URL's path`,
		`https://a.example/${input.none}`:      `error: the value "" would change the URL's path`,
		`https://${"b.example/"}.a.example/`:   `error: the string "b.example/" cannot be a URL's host`,
		`https://a.example:${"80@b.example"}/`: `error: the string "80@b.example" cannot be a URL's port`,
	} {
		template, err := parse(text)
		require.NoError(t, err)
		require.NoError(t, escape.AsURL(template))
		assert.Equal(t, want, render(template, sample(t)), text)
	}
}

func TestValuesStayInTheirPartOfAPathBelowAConnection(t *testing.T) {
	for text, want := range map[string]string{
		`/customers/${"a b/c"}`:         `"/customers/a%20b%2Fc"`,
		`v${2}/search?q=${"a&b"}`:       `"v2/search?q=a%26b"`,
		`${input.path}/refresh`:         `"a%2F..%2Fb%3Fx%3D1%23y/refresh"`,
		`/to?next=http://${"a/b"}`:      `"/to?next=http://a%2Fb"`,
		`${"/the/whole?ref"}`:           `"/the/whole?ref"`,
		`customers/${".."}`:             `error: the value ".." would change the URL's path`,
		`https://${"b.example/"}.a/v1/`: `error: the string "b.example/" cannot be a URL's host`,
	} {
		template, err := parse(text)
		require.NoError(t, err)
		require.NoError(t, escape.AsPath(template))
		assert.Equal(t, want, render(template, sample(t)), text)
	}
}

func TestValuesStayInTheirWordOfASubject(t *testing.T) {
	template, err := parse(`orders.${"a.b >*"}.placed`)
	require.NoError(t, err)
	escape.AsSubject(template)
	require.Equal(t, `"orders.a%2Eb%20%3E%2A.placed"`, render(template, nil))
}

func TestDepth(t *testing.T) {
	nested := func(depth int) []byte { return []byte(strings.Repeat("[", depth) + "1" + strings.Repeat("]", depth)) }
	require.NoError(t, jsonvalue.CheckDepth(nested(jsonvalue.MaxDepth)))
	require.Error(t, jsonvalue.CheckDepth(nested(jsonvalue.MaxDepth+1)))
}

// FuzzTemplate requires any template to give one result, which is JSON or an error.
func FuzzTemplate(f *testing.F) {
	for _, seed := range []string{`a${input.big + 1}$${`, `${ {"a": '}'} }`, `https://a/${input.path}?${map(input.rows, .k)}`, `${groupBy(input.rows, .k)}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		template, err := parse(text)
		if err != nil || escape.AsURL(template) != nil {
			return
		}
		in := sample(t)
		got := render(template, in)
		require.True(t, json.Valid([]byte(got)) || strings.HasPrefix(got, "error: "), got)
		require.Equal(t, sample(t), in, "the scope was changed")
		require.Equal(t, got, render(template, in))
	})
}
