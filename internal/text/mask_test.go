package text

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func inJSON(s string) string {
	encoded, _ := json.Marshal(s)
	return string(encoded)
}

func TestASecretIsHiddenHoweverItIsPrinted(t *testing.T) {
	printers := map[string]func(string) string{
		"plain": strings.Clone, "quoted": strconv.Quote, "JSON": inJSON, "query": url.QueryEscape, "path": url.PathEscape,
		"JSON in JSON":   func(s string) string { return inJSON(inJSON(s)) },
		"quoted in JSON": func(s string) string { return inJSON(strconv.Quote(s)) },
		"URL":            func(s string) string { return url.UserPassword("user", s).String() },
		"base64":         func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) },
		"URL base64":     func(s string) string { return base64.URLEncoding.EncodeToString([]byte(s)) },
	}
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`Z[a-c&<"\\/+ é@:]{6,12}9`).Draw(t, "secret")
		before, masker := rapid.StringMatching(`x{0,3}`).Draw(t, "before"), NewMasker(secret+"\n")
		for name, show := range printers {
			printed := show(before + secret + "!")
			got := masker.Mask(printed)
			if !masker.Holds(printed) || strings.Count(got, masked) != 1 || len(got) > len(show(before+"!"))+len(masked)+6 {
				t.Fatalf("%s: %s became %s", name, printed, got)
			}
		}
	})
}

func TestMask(t *testing.T) {
	const keyLine = "MADEUPKEYMADEUPKEYMADEUPKEY0"
	token := "ghs_" + strings.Repeat("a", 36)
	masker := NewMasker("postgres", "", "abcd-1234", "1234-wxyz", "-----BEGIN MADE-UP KEY-----\n"+keyLine+"\n-----END MADE-UP KEY-----")
	for s, want := range map[string]string{
		"postgres":                       "postgres",
		"(abcd-1234-wxyz)":               "([secret])",
		"  " + keyLine:                   "  [secret]",
		"https://x:" + token + "@host/.": "https://x:[secret]@host/.",
	} {
		got := masker.Mask(s)
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	var none *Masker
	none.Add(token)
	if none.Holds(token) || none.Mask(token) != masked {
		t.Error("without a masker, a token is hidden by its shape alone")
	}
}

func TestOnlyTheOldestAddedSecretsAreForgotten(t *testing.T) {
	masker := NewMasker("fixed-secret")
	for i := range addedLimit {
		masker.Add(fmt.Sprintf("token-%04d", i))
		masker.Add("still-in-use")
	}
	for secret, want := range map[string]bool{"fixed-secret": true, "still-in-use": true, "token-0001": true, "token-0000": false} {
		if masker.Holds(secret) != want {
			t.Errorf("%s: want %v", secret, want)
		}
	}
}

func TestMaskedJSONStaysValid(t *testing.T) {
	m := NewMasker("12345678", "not-a-secret")
	got := string(m.MaskJSON([]byte(`{"id":123456789,"a":"\not-a-secret","b":"is \"12345678\""}`)))
	want := `{"id":123456789,"a":"\not-a-secret","b":"is \"[secret]\""}`
	if got != want {
		t.Errorf("got %s", got)
	}
}
