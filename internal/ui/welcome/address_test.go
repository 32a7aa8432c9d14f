package welcome

import (
	"fmt"
	"strings"
	"testing"
)

func holds(t *testing.T, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) || strings.Contains(got, "HUGINN_") || strings.Contains(got, "huginn.yml") {
		t.Errorf("%q lacks %q, or names a setting", got, want)
	}
}

func TestAnAddressNeedsNoScheme(t *testing.T) {
	for written, want := range map[string]string{
		"localhost:11434": "http://localhost:11434/v1", "127.0.0.1:8000/v1/": "http://127.0.0.1:8000/v1", "[::1]:8000": "http://[::1]:8000/v1",
		"192.168.1.5:8000/api": "http://192.168.1.5:8000/api", "gpu-box:8000": "http://gpu-box:8000/v1", "gpu.internal:443": "https://gpu.internal:443/v1",
		"api.openai.com/v1/chat/completions": "https://api.openai.com/v1", "models.example.com:8000": "https://models.example.com:8000/v1",
		"203.0.113.5:8000": "https://203.0.113.5:8000/v1", "https://localhost:8443": "https://localhost:8443", "ftp://a": "ftp://a", "": "",
	} {
		got := serverURL(written)
		if got != want {
			t.Errorf("%q became %q, want %q", written, got, want)
		}
	}
	answers := appAnswers{Name: "ours", Host: "git.internal/", Webhook: "hooks.example.com", Console: "example.com/huginn/"}
	wrong := answers.tidy()
	got := fmt.Sprint(answers, wrong)
	if got != "{ours https://git.internal  https://hooks.example.com/webhook https://example.com/huginn} map[]" {
		t.Errorf("got %s", got)
	}
}

func TestEachWrongAnswerIsNamedByItsLabel(t *testing.T) {
	answers := appAnswers{Host: "ftp://a", Organisation: "a b", Webhook: "a b", Console: "example.com/#/runs"}
	wrong := answers.tidy()
	for _, f := range answers.fields() {
		holds(t, wrong[f.Name], "“"+f.Label+"”")
	}
}
