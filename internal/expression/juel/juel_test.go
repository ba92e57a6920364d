package juel_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/expression"
	"github.com/braidflow/braid/internal/expression/juel"
)

type scope map[string]any

func (s scope) Value(name string) any   { return s[name] }
func (scope) Spend(int)                 {}
func (scope) Member(string, string) any { return nil }

var sample = scope{
	"now": time.Date(2027, 3, 14, 9, 0, 0, 0, time.UTC),
	"run": map[string]any{"id": "r-1", "key": "k-1", "flow": "claims"},
	"vars": map[string]any{
		"n": 3, "text": "4", "yes": true, "nothing": nil, "list": []any{1, "b"}, "none": []any{}, "big": 9007199254740993, "金额": 5,
		"order": map[string]any{"price": 2.5, "premium": true, "lines": []any{map[string]any{"sku": "x"}}},
	},
}

func eval(text string, in scope) (any, error) {
	template, err := juel.Template(text, false)
	if err != nil {
		return nil, err
	}
	return expression.Eval(template, in)
}

var values = map[string]any{
	"${3/5}": 0.6, "${4 div 2}": 2.0, "${7 mod 4}": 3, "${-7 % 4}": -3, "${1 + 2 * 3 - -1}": 8, "${10 - 2 - 3}": 5, "${1.5e1 + .5}": 15.5,
	"${text + 1}": 5, "${'1.5' * 2}": 3.0, "${nothing + 1}": 1, "${'' + 1}": 1, "${'a' += 1 + 1}": "a2", "${1/0 > 5}": true,
	"${big + 1}": 9007199254740994, "${big == 9007199254740992}": false, "${big == '9007199254740993'}": true,
	"${true == 'true'}": true, "${yes eq 'TRUE'}": true, "${false == 'no'}": true, "${text == 4}": true, "${2 == 2.0}": true, "${'4' == '04'}": false,
	"${text > 10}": false, "${'4' > '10'}": true, "${n ge 3 and n le 3}": true, "${n lt 3 or n gt 3}": false, "${n ne 3}": false, "${1 < 2 == true}": true,
	"${nothing < 1}": false, "${nothing >= 1}": false, "${nothing == null}": true, "${nothing == 0}": false, "${nothing == false}": false,
	"${!nothing}": true, "${not 'true'}": false, "${yes || unset}": true, "${!yes && unset}": false, "${n > 1 ? n > 2 ? 'a' : 'b' : 'c'}": "a",
	"${empty none}": true, "${empty ''}": true, "${empty 0}": false, "${not empty list}": true, "${empty unset}": true, "${null != unset}": false,
	"${order.lines[0].sku}": "x", "${order['price']}": 2.5, "${order.no.such}": nil, "${list[9]}": nil, "${list['1']}": "b", "${list == [1, 'b']}": true,
	"${order.isPremium()}": true, "${order.getPrice()}": 2.5, "${order.get('price').asInt()}": 2, "${list.size()}": 2, "${list.contains('1')}": false,
	"${text.equals('4')}": true, "${' Ab '.trim().toLowerCase().startsWith('a')}": true, "${金额 > 4}": true,
	"${order.path('no').isMissingNode()}": true, "${!nothing.isNull()}": false, "${order.isNull()}": false, "${order.isObject()}": true, "${list.isArray()}": true,
	"${order.hasNonNull('price')}": true, "${'né-7'.substring('né-7'.indexOf('-') + 1)}": "7", "${'abc'.substring(0, 2)}": "ab", "${list.indexOf('b')}": 1, "${' '.isBlank()}": true,
	"${vars:get(unset)}": nil, "${vars:getOrDefault('unset', 7)}": 7, "${variables:exists(nothing)}": false, "${var:isNotEmpty(list)}": true, "${vars:empty(unset)}": true,
	"${vars:eq(n, 3.0)}": true, "${vars:ne(n, 1)}": true, "${vars:ne(unset, 1)}": false, "${vars:lt(unset, 1)}": false, "${vars:gte(n, 3)}": true, "${vars:base64(text)}": "NA==",
	"${vars:contains(list, 1, 'c')}": false, "${vars:containsAny(list, 1, 'c')}": true,
	"${execution.getVariable('unset')}": nil, "${execution.hasVariable('nothing')}": true, "${execution.getProcessInstanceId()}": "r-1", "${execution.processBusinessKey}": "k-1",
	"${now()}": "2027-03-14T09:00:00Z", "#{ n }": 3, `a${n}#{nothing}\${n}$`: "a3${n}$", `${'}' += "\"" += 'it\'s'}`: `}"it's`,
}

func TestValues(t *testing.T) {
	for text, want := range values {
		got, err := eval(text, sample)
		assert.NoError(t, err, text)
		assert.Equal(t, want, got, text)
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"${lisst}": `did you mean "list"`, "${'a' + 1}": "not a number", "${n == 'x'}": "not a number", "${n && yes}": "not a boolean", "${n.x}": "has no field",
		"${big * big}": "64-bit", "${99999999999999999999}": "64 bits", "${1 % 0}": "division by zero", "${0 / 0}": "not a number", "${list < list}": "no order",
		"${text.substring(0, 2)}": "no substring",
		"${n = 1}":                `compare with "=="`, "${n": "is missing", "${}": "unexpected", "${n n}": "unexpected", "${(n}": `expected ")"`, "${'a}": "closing quote",
		"${order.ship(1)}": "ship() cannot be called", "${execution.removeVariable('n')}": "cannot be called", "${execution.tenantId}": "not supported",
		"${vars:sum(n)}": "no function", "${vars:eq(n)}": "does not take", "${vars:contains()}": "does not take", "${max(1)}": "no function", "${secrets.KEY}": "only in an HTTP task",
		"${" + strings.Repeat("(", 200) + "}": "nested", "${" + strings.Repeat("!", 200) + "yes}": "nested", "${" + strings.Repeat("1+", 9000) + "1}": "16 KiB",
	} {
		_, err := eval(text, sample)
		assert.ErrorContains(t, err, want, "%.40s", text)
	}
}

func TestCostIsBounded(t *testing.T) {
	_, err := eval("${"+strings.Repeat("s += ", 1000)+"s}", scope{"vars": map[string]any{"s": strings.Repeat("x", 1<<19)}})
	require.ErrorContains(t, err, "steps")
}

func TestConditionsGiveBooleans(t *testing.T) {
	for _, text := range []string{"n == 3", "${n} == ${3}", "= approved"} {
		_, err := juel.Condition(text)
		require.ErrorContains(t, err, "not one Java EL expression")
	}
	for _, text := range []string{"${n}", "${nothing}", "${text}"} {
		condition, err := juel.Condition(text)
		require.NoError(t, err)
		_, err = expression.Holds(condition, sample)
		require.ErrorContains(t, err, "must be true or false")
	}
}

func FuzzTemplate(f *testing.F) {
	for text := range values {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		first, err := eval(text, sample)
		if again, _ := eval(text, sample); err == nil {
			require.Equal(t, first, again)
		}
		_, _ = juel.ParseCall(text)
	})
}
