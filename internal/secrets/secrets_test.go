package secrets_test

import (
	"encoding/base64"
	"encoding/json"
	"net/url"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/internal/secrets"
	"github.com/braidflow/braid/runtime/wire"
)

const (
	awkward   = `p@ss "wörd"/<1>&+?#\`
	reference = "${secrets.KEY}"
)

func TestOnlyMarkedPlacesAreFilled(t *testing.T) {
	t.Setenv("BRAID_SECRET_KEY", awkward)
	t.Setenv("BRAID_SECRET_LOOP", reference)
	task := &wire.Task{
		Type: "func", Ref: reference,
		With: wire.JSON(`{"data":"${secrets.KEY}","id":9007199254740993,"list":[0,"${secrets.KEY} ${secrets.LOOP} é${secrets.KEY}"]}`),
		Secrets: []wire.Secret{
			{Name: "LOOP", Path: []string{"with", "list", "1"}, Offset: 15},
			{Name: "KEY", Path: []string{"with", "list", "1"}, Offset: 33},
		},
	}
	for range 2 {
		require.NoError(t, secrets.Fill(task))
		var with struct {
			Data string
			ID   int64
			List []any
		}
		require.NoError(t, json.Unmarshal(task.With, &with))
		require.Equal(t, reference, task.Ref)
		require.Equal(t, reference, with.Data)
		require.EqualValues(t, 9007199254740993, with.ID)
		require.Equal(t, reference+" "+reference+" é"+awkward, with.List[1])
	}
}

func fillURL(t *testing.T, ref, value string) (*url.URL, error) {
	t.Setenv("BRAID_SECRET_KEY", value)
	task := &wire.Task{Type: "http", Ref: ref, Secrets: []wire.Secret{{Name: "KEY", Path: []string{"ref"}, Offset: strings.Index(ref, reference)}}}
	if err := secrets.Fill(task); err != nil {
		return nil, err
	}
	return url.Parse(task.Ref)
}

func TestASecretStaysInItsPartOfAURL(t *testing.T) {
	password := func(u *url.URL) string { text, _ := u.User.Password(); return text }
	for ref, part := range map[string]func(*url.URL) string{
		"https://example.com/${secrets.KEY}?a=1":      func(u *url.URL) string { return u.Path[1:] },
		"https://example.com/?key=${secrets.KEY}&a=1": func(u *url.URL) string { return u.Query().Get("key") },
		"https://example.com?key=${secrets.KEY}&a=1":  func(u *url.URL) string { return u.Query().Get("key") },
		"https://me:${secrets.KEY}@example.com/?a=1":  password,
	} {
		filled, err := fillURL(t, ref, awkward)
		require.NoError(t, err, ref)
		require.Equal(t, []string{awkward, "example.com", "1"}, []string{part(filled), filled.Host, filled.Query().Get("a")}, ref)
	}
	for ref, value := range map[string]string{"${secrets.KEY}/b": "https://example.com:8/a", "https://${secrets.KEY}/a/b": "example.com:8"} {
		filled, err := fillURL(t, ref, value)
		require.NoError(t, err)
		require.Equal(t, "https://example.com:8/a/b", filled.String())
	}
	_, err := fillURL(t, "https://${secrets.KEY}.example.com/", "other.example/")
	require.EqualError(t, err, "the secret KEY in ref: its value cannot be part of a URL's host")
}

func TestFaultyMarksChangeNothing(t *testing.T) {
	t.Setenv("BRAID_SECRET_KEY", awkward)
	for _, mark := range []wire.Secret{
		{Name: "ABSENT", Path: []string{"ref"}}, {Name: "KEY"}, {Name: "KEY", Path: []string{"ref"}, Offset: 99},
		{Name: "KEY", Path: []string{"with", "7"}}, {Name: "KEY", Path: []string{"with"}}, {Name: "KEY", Path: []string{"other"}},
	} {
		task := wire.Task{Ref: reference, With: wire.JSON(`["${secrets.KEY}"]`), Secrets: []wire.Secret{{Name: "KEY", Path: []string{"with", "0"}}, mark}}
		before := task
		require.ErrorContains(t, secrets.Fill(&task), "the secret "+mark.Name)
		require.Equal(t, before, task)
	}
}

func TestRedactSeesThroughEncodings(t *testing.T) {
	t.Setenv("BRAID_SECRET_KEY", awkward)
	quoted, err := json.Marshal(awkward)
	require.NoError(t, err)
	for _, form := range []string{awkward, url.QueryEscape(awkward), url.PathEscape(awkward), string(quoted[1 : len(quoted)-1]), base64.StdEncoding.EncodeToString([]byte(awkward))} {
		require.Equal(t, "a *** b", secrets.Redact("a "+form+" b"))
	}
	for _, user := range []string{"a:", "ab:", "abc:"} {
		masked := secrets.Redact(base64.StdEncoding.EncodeToString([]byte(user + awkward)))
		require.Regexp(t, `^.{3,6}\*\*\*.{0,3}$`, masked)
	}
}

func TestOverlappingSecretsLeaveNoRemnant(t *testing.T) {
	t.Setenv("BRAID_SECRET_A", "first-shared")
	t.Setenv("BRAID_SECRET_B", "shared-second\n")
	t.Setenv("BRAID_SECRET_EMPTY", "")
	require.Equal(t, "<***>", secrets.Redact("<first-shared-second>"))
}

func TestOutputsAreMaskedOnlyForWhatTheirTaskWasGiven(t *testing.T) {
	t.Setenv("BRAID_SECRET_KEY", "top/secret")
	t.Setenv("BRAID_SECRET_ACCOUNT", "100200")
	secrets.GiveThrough("bank", []string{"ACCOUNT"})
	const output = `{"top/secret" :"\u0074op\/secret!","n":[51002007,9007199254740993],"text":"no. 100200","path":"a\\"}`
	redact := func(task wire.Task) string { return string(secrets.Load().RedactOutput([]byte(output), &task)) }
	require.Equal(t, output, redact(wire.Task{With: wire.JSON(`{"connection":"other"}`)}))
	require.Equal(t, strings.Replace(output, `\u0074op\/secret`, "***", 1), redact(wire.Task{Secrets: []wire.Secret{{Name: "key"}}}))
	require.Equal(t, strings.Replace(output, "no. 100200", "no. ***", 1), redact(wire.Task{With: wire.JSON(`{"connection":"bank"}`)}))
}

func TestRedactSeesThroughHTML(t *testing.T) {
	t.Setenv("BRAID_SECRET_KEY", `a&b"c/d`)
	for _, form := range []string{`a&amp;b&#34;c/d`, `a&amp;b&quot;c&#x2F;d`, `&#97;&#38;b"c&sol;d`} {
		require.Equal(t, "<p>&lt;***&gt;</p>", secrets.Redact("<p>&lt;"+form+"&gt;</p>"))
	}
}

func TestAFileIsNotMasked(t *testing.T) {
	t.Setenv("BRAID_SECRET_NAME", "report")
	t.Setenv("BRAID_SECRET_PIN", "123456")
	file := `{"$file": "` + strings.Repeat("A", 26) + `", "name": "report.csv", "type": "text/csv", "size": 1234567, ` +
		`"sha256": "` + strings.Repeat("0", 58) + `123456"}`
	require.Equal(t, `["***",`+file+`]`, string(secrets.RedactJSON([]byte(`["report",`+file+`]`))))
	lookalike := strings.Replace(file, "AAAA", "", 1)
	require.NotContains(t, string(secrets.RedactJSON([]byte(lookalike))), "report")
}
