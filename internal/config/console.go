package config

import (
	"errors"
	"strings"
)

// IsSite holds for an address below which pages are served. It goes into links, so it may hold no password, and nothing
// that would end a link in Markdown.
func IsSite(address string) bool {
	return address == "" || isWebURL(address) && !strings.ContainsAny(address, `@?#()<>\`)
}

// ConsoleHome is the public address of the console's first page, with a slash at its end, or empty if it has none.
func (o Operator) ConsoleHome() string {
	if o.ConsoleURL == "" {
		return ""
	}
	return strings.TrimRight(o.ConsoleURL, "/") + "/"
}

// CheckSignIn reports every setting that is missing for people to sign in to the console with GitHub.
func (o Operator) CheckSignIn() error {
	var errs []error
	if o.ConsoleURL == "" {
		errs = append(errs, o.wrong(&o.ConsoleURL, "is not set; set it to the console's public address"))
	}
	if o.GitHub.ClientID == "" {
		errs = append(errs, o.wrong(&o.GitHub.ClientID, "is not set; copy it from the App's settings page"))
	}
	if o.GitHub.ClientSecret == "" {
		errs = append(errs, o.wrong(&o.GitHub.ClientSecret, "is not set; generate one on the App's settings page"))
	}
	return errors.Join(errs...)
}
