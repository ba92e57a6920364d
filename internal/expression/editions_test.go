package expression_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/definitions/plan"
	"github.com/braidflow/braid/internal/expression"
)

func TestTheFirstEditionKeepsItsResults(t *testing.T) {
	for source, want := range map[string]string{
		`0.1 + 0.2`:                          `0.30000000000000004`,
		`int(19.99 * 100)`:                   `1998`,
		`1 / 3`:                              `0.3333333333333333`,
		`{"x": 1} == {"x": 1.0}`:             `false`,
		`fromJSON("99999999999999.99")`:      `99999999999999.98`,
		`date("2030-01-01").Month() == 1`:    `false`,
		`round(1.25, 1)`:                     `1`,
		`date("2030-01-31T23:30:00") != nil`: `error: ${date("2030-01-31T23:30:00") != nil}: invalid date 2030-01-31T23:30:00`,
	} {
		assert.Equal(t, want, evaluate(t, plan.FirstEdition, "${"+source+"}"), source)
	}
}

func TestNumbersAreExact(t *testing.T) {
	for source, want := range map[string]string{
		`[input.long, 99999999999999.99, fromJSON("1e-400")]`:              `[99999999999999.99,99999999999999.99,1e-400]`,
		`["é", 99_999_999_999_999.99, .12345678901234567891]`:              `["é",99999999999999.99,0.12345678901234567891]`,
		`[0.1 + 0.2, 0.3 - 0.1, 1.1 * 1.1, 0.3 / 0.1, 5.5 % 0.2]`:          `[0.3,0.2,1.21,3,0.1]`,
		`[int(19.99 * 100), int(-1.9), int("12"), int(input.long)]`:        `[1999,-1,12,99999999999999]`,
		`[input.long + 0.01, -input.long, abs(-input.long)]`:               `[100000000000000,-99999999999999.99,99999999999999.99]`,
		`[input.huge + 1, input.big + 0.5, input.huge % 7]`:                `[123456789012345678901234567891,9007199254740993.5,0]`,
		`[10 / 3 * 3, 1 / 3 + 1 / 3 + 1 / 3, round(2 / 3, 2)]`:             `[10,1,0.67]`,
		`[1.1 ** 2, 2 ^ 62, 2 ** -2, 9 ** 0.5, 0 ** 0]`:                    `[1.21,4611686018427387904,0.25,3,1]`,
		`[round(1.005, 2), round(-2.5), round(1250, -2), round(0.04)]`:     `[1.01,-3,1300,0]`,
		`[ceil(0.0001), floor(-0.0001), ceil(1.001, 2), floor(1e3)]`:       `[1,-1,1.01,1000]`,
		`[sum([0.1, 0.2]), mean(0.1, 0.2), median([0.4, 0.1, 0.2, 1])]`:    `[0.3,0.15,0.3]`,
		`[min(input.long, 1e20), max([1, [input.huge]]), max([])]`:         `[99999999999999.99,123456789012345678901234567890,null]`,
		`sort([input.long, 99999999999999.98, 1], "desc")`:                 `[99999999999999.99,99999999999999.98,1]`,
		`map(sortBy(input.rows, 1 / .n), .n)`:                              `[3,2,1]`,
		`map(sortBy(input.rows, .k, "desc"), .n)`:                          `[1,3,2]`,
		`[float("99999999999999.99"), float("1.50"), type(1 / 3)]`:         `[99999999999999.99,1.5,"float"]`,
		`[input.list[4 / 3], input.list[:4 / 3], 1..7 / 3]`:                `[1,[3],[1,2]]`,
		`[{"x": [1]} == {"x": [1.0]}, {"x": 1} in [{"x": 1.0}]]`:           `[true,true]`,
		`[{"x": null} == {"y": null}, input.huge == string(input.huge)]`:   `[false,false]`,
		`[input.long > 99999999999999.98, input.big > 9007199254740992.0]`: `[true,true]`,
		`[0 < input.long + 1 <= 1e15, 1..2 == [1, 2.0], 2.0 not in 1..3]`:  `[true,true,false]`,
	} {
		assert.Equal(t, want, evaluate(t, plan.SecondEdition, "${"+source+"}"), source)
	}
}

func TestTimes(t *testing.T) {
	for source, want := range map[string]string{
		`let d = date("2030-01-01"); [d.Weekday() in [1, 2, 3, 4, 5], d.Month() == 1, d.Weekday() > 5]`:  `[true,true,false]`,
		`let d = date("2030-01-01"); [d.Weekday().String(), ["S", "M", "T"][d.Weekday()], d.Unix() / 2]`: `["Tuesday","T",946728000]`,
		`[input.none?.Weekday(), input.none?.Month().String() ?? 1, date("2030-01-01")?.Month()]`:        `[null,1,1]`,
		`[date(1893456000), date(1893456000500), date(0.5)]`:                                             `["2030-01-01T00:00:00Z","2030-01-01T00:00:00.5Z","1970-01-01T00:00:00.5Z"]`,
		`[date("2030-01-31T23:30:00"), date("2030-01-31T23:30:00+0800")]`:                                `["2030-01-31T23:30:00Z","2030-01-31T23:30:00+08:00"]`,
		`date("09:00:00") < date("17:00:00")`:                                                            `true`,
		`date("2030-01-01") + duration("1d") - duration("-PT1H")`:                                        `"2030-01-02T01:00:00Z"`,
		`[duration("1h") * 1.5, duration("1h") / 4, -duration("1s")]`:                                    `["1h30m0s","15m0s","-1s"]`,
		`(date("2030-01-03") - date("2030-01-01")) / duration("1d")`:                                     `2`,
	} {
		assert.Equal(t, want, evaluate(t, plan.SecondEdition, "${"+source+"}"), source)
	}
}

func TestErrorsAreInTheUsersTerms(t *testing.T) {
	for source, want := range map[string]string{
		`map(input.none, .id)`:                  "map needs an array, not null",
		`filter(input, true)`:                   "filter needs an array, not an object",
		`count(input.path, true)`:               "count needs an array, not the string",
		`sortBy(input.big, #)`:                  "sortBy needs an array, not 9007199254740993",
		`sum(input.none, .n)`:                   "sum needs an array, not null",
		`sort(input.none)`:                      "sort needs an array, not null",
		`input[0]`:                              "fields are named by strings",
		`1 in input`:                            "fields are named by strings",
		`input.none[0]`:                         `null has no field or element "0"`,
		`input.list.id + 1`:                     `type array has no field or element "id"`,
		`upper(input.none)`:                     "expected a value of type string, not null",
		`input.long > input.path`:               "number > string",
		`date("2030-01-01").Format(input.big)`:  "expected a value of type string, not int",
		`date(input.none)`:                      "null is not a time",
		`date("Tue, 01 Jan 2030 10:00:00 CST")`: "is not a time",
		`duration(5)`:                           "is not a duration",
		`1 / 0 > 1`:                             "divide by zero",
		`input.huge * input.huge`:               "more than 38 digits",
		`fromJSON("1e99999") + 1`:               "out of range",
		`10 ** 1e300`:                           "out of range",
		`map(1..1000, 2 ** (1 / (# + 1)))`:      "steps",
		`count(1..900000, # * 0.1 > 1)`:         "steps",
	} {
		assert.Contains(t, evaluate(t, plan.SecondEdition, "${"+source+"}"), want, source)
	}
}

func BenchmarkEditions(b *testing.B) {
	for _, source := range []string{`input.big`, `input.big + 1 > 5 && input.list[0] == 3`, `input.price * 19.99`} {
		for name, edition := range map[string]plan.Edition{"first": plan.FirstEdition, "second": plan.SecondEdition} {
			template, err := parseIn(edition, "${"+source+"}")
			require.NoError(b, err)
			in := sample(b)
			b.Run(source+"/"+name, func(b *testing.B) {
				for b.Loop() {
					_, _ = expression.Eval(template, in)
				}
			})
		}
	}
}
