package api_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/braidflow/braid/runtime/api"
)

func loadAccess(t *testing.T, text string) (api.Access, error) {
	path := filepath.Join(t.TempDir(), "tokens.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return api.LoadAccess(path)
}

func TestATokensFileLetsItsHoldersIn(t *testing.T) {
	t.Setenv("BRAID_OTTO", "otto"+tokenSuffix+"\n")
	access, err := loadAccess(t, "\ufeff"+strings.ReplaceAll(fmt.Sprintf(`tokens:
  - {name: vera, token: vera%s, role: viewer}

  - name: otto
    token: ${env.BRAID_OTTO}
    roles: [operator, deployer]
  - {name: walt, sha256: "%X", role: worker}
`, tokenSuffix, sha256.Sum256([]byte("walt"+tokenSuffix))), "\n", "\r\n"))
	require.NoError(t, err)
	s := open(t, api.Config{Tokens: access.Tokens})
	for name, roles := range map[string]string{"vera": `["viewer"]`, "otto": `["operator","deployer"]`, "walt": `["worker"]`} {
		s.as(name).get("/v1/whoami").is(200).has(`"name":"` + name + `","roles":` + roles)
	}
	s.with("Authorization", "Bearer").get("/v1/whoami").is(401)
	s.with("Authorization", "Basic vera"+tokenSuffix).get("/v1/whoami").is(401)
}

func TestFaultsOfATokensFileShowNoSecret(t *testing.T) {
	t.Parallel()
	const secret = "hush-0123456789abcdef"
	for text, cause := range map[string]string{
		"":           "no tokens",
		"tokens: []": "no tokens",
		"tokens: [{name: a, token: HUSH, rolle: viewer}]":                                      "rolle",
		"tokens: [{name: a, token: HUSH, role: admin}]":                                        "token 1 (a): its roles are [admin]",
		"tokens: [{name: a, token: HUSH}]":                                                     "one or more of",
		"tokens: [{token: HUSH, role: viewer}]":                                                "no name",
		"tokens: [{name: a, role: viewer}]":                                                    "either token or sha256",
		"tokens: [{name: a, token: hush, role: viewer}]":                                       "shorter than 16",
		"tokens: [{name: a, sha256: HUSH, role: viewer}]":                                      "64 hex digits",
		`tokens: [{name: a, token: "${env.BRAID_UNSET}", role: viewer}]`:                       "BRAID_UNSET is not set",
		`tokens: [{name: a, token: "${env.BRAID_SECRET_A}", role: viewer}]`:                    "any flow can read",
		`tokens: [{name: a, token: "${secrets.SOME_TOKEN}", role: viewer}]`:                    "not exactly",
		"tokens: [{name: a, token: HUSH, role: viewer}, {name: b, token: HUSH, role: worker}]": `the same as that of "a"`,
		"tokens: [HUSH]":                       "line 1",
		"tokens: {HUSH}":                       "line 1",
		"HUSH":                                 "line 1",
		"tokens: []\n---\na":                   "more than one",
		"webhooks: [{event: a, secret: hush}]": "shorter than 16",
		"webhooks: [{event: 'a.*', secret: HUSH}]":                       "webhook 1",
		"webhooks: [{event: a, secret: HUSH, scheme: md5}]":              "md5",
		"webhooks: [{event: a, secret: HUSH, scheme: standard}]":         "base64",
		"webhooks: [{event: a, secret: HUSH}, {event: a, secret: HUSH}]": "already",
	} {
		_, err := loadAccess(t, strings.ReplaceAll(text, "HUSH", secret))
		require.ErrorContains(t, err, cause, text)
		require.NotContains(t, err.Error(), "hush", text)
	}
	_, err := api.LoadAccess(filepath.Join(t.TempDir(), "absent"))
	require.ErrorContains(t, err, "cannot read the tokens file")
}
