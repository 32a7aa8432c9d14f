package config

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
)

// CheckModel reports every model setting that is missing or wrong. There is no default server or model.
func (o Operator) CheckModel() error {
	const remedy = "the base URL of an OpenAI-compatible server, such as http://127.0.0.1:11434/v1"
	var errs []error
	address := o.Model.URL
	switch {
	case address == "":
		errs = append(errs, o.wrong(&o.Model.URL, "is not set; set it to "+remedy))
	case !isWebURL(address):
		errs = append(errs, o.wrong(&o.Model.URL, "is not an http or https URL; set it to "+remedy))
	case strings.HasSuffix(strings.TrimRight(address, "/"), "/chat/completions"):
		errs = append(errs, o.wrong(&o.Model.URL, "ends in /chat/completions; leave that off, since Huginn adds it"))
	}
	if strings.TrimSpace(o.Model.Name) == "" {
		errs = append(
			errs,
			o.wrong(&o.Model.Name, "is not set; set it to the model's name, as the server lists it at /models"),
		)
	}
	if strings.ContainsFunc(o.Model.APIKey, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) }) {
		errs = append(
			errs,
			o.wrong(&o.Model.APIKey, `holds a space or an invisible character; give the key alone, without "Bearer"`),
		)
	}
	return errors.Join(errs...)
}

// CheckGitHub reports every setting of the App that is missing or wrong.
func (o Operator) CheckGitHub() error {
	var errs []error
	if o.GitHub.AppID <= 0 {
		errs = append(
			errs,
			o.wrong(
				&o.GitHub.AppID,
				"is not set; run `huginn setup` to register an App, or copy the App ID from the settings page of one that you have",
			),
		)
	}
	_, err := o.GitHub.PrivateKey()
	if err != nil {
		errs = append(errs, err)
	}
	address := o.GitHub.APIURL
	if address != "" && !isWebURL(address) {
		errs = append(
			errs,
			o.wrong(
				&o.GitHub.APIURL,
				"is not an http or https URL; set it to https://HOST/api/v3, or unset it for github.com",
			),
		)
	}
	return errors.Join(errs...)
}

// CheckWebhook reports a missing webhook secret.
func (o Operator) CheckWebhook() error {
	if strings.TrimSpace(o.GitHub.WebhookSecret) != "" {
		return nil
	}
	return o.wrong(&o.GitHub.WebhookSecret, "is not set, so anyone could forge a delivery; "+
		"make one with `openssl rand -hex 32`, and enter it here and on the App's settings page")
}

// wrong names one of o's fields in both the ways that it can be set.
func (o *Operator) wrong(field any, complaint string) error {
	settings := o.settings()
	s := settings[slices.IndexFunc(settings, func(s setting) bool { return s.value.Addr().Interface() == field })]
	return fmt.Errorf("%s (%s in huginn.yml) %s", s.variable(), s.path, complaint)
}

func isWebURL(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Hostname() != "" &&
		!strings.Contains(address, " ")
}
