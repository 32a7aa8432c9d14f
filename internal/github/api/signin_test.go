package api

import (
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/config"
)

func TestPeopleSignInOnTheirOwnGitHub(t *testing.T) {
	for _, host := range []Host{DotCom, "https://octo.ghe.com", "https://git.example.com:8443", "https://api.example.com"} {
		signIn, err := NewSignIn(config.GitHub{APIURL: host.APIURL(), ClientID: "Iv1"}, "https://huginn.example.com/")
		if err != nil {
			t.Fatal(err)
		}
		address, verifier := signIn.Address("the-state")
		for _, want := range []string{
			string(host) + "/login/oauth/authorize?client_id=Iv1&", "code_challenge_method=S256", "state=the-state",
			"redirect_uri=https%3A%2F%2Fhuginn.example.com%2Fcallback",
		} {
			if !strings.Contains(address, want) || strings.Contains(address, verifier) {
				t.Errorf("%s lacks %s, or holds the verifier", address, want)
			}
		}
	}
}
