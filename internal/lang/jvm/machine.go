package jvm

import (
	"context"
	"encoding/xml"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// installations finds the parts of a JDK and of Maven that lie beside their programs and libraries.
// Maven's settings are left out, since they may hold passwords.
func installations(_ context.Context, getenv func(string) string) (folders []lang.Folder) {
	parts := map[string][]string{
		"javac": {"conf", "jmods", "jre", "release"},
		"mvn":   {"boot", "conf/logging"},
	}
	for _, dir := range filepath.SplitList(getenv("PATH")) {
		for _, name := range []string{"javac", "mvn"} {
			program, err := filepath.EvalSymlinks(filepath.Join(dir, name))
			if err != nil {
				continue
			}
			for _, part := range parts[name] {
				folders = append(folders, lang.Folder{Path: filepath.Join(program, "..", "..", part)})
			}
		}
	}
	return folders
}

// mavenSettings is a settings.xml.
type mavenSettings struct {
	Mirrors []struct {
		ID      string `xml:"id"`
		Of      string `xml:"mirrorOf"`
		Address string `xml:"url"`
	} `xml:"mirrors>mirror"`
	Servers []struct {
		ID       string `xml:"id"`
		User     string `xml:"username"`
		Password string `xml:"password"`
	} `xml:"servers>server"`
}

// addMirror passes on the machine's mirror of Maven Central, which Gradle is given too.
func addMirror(_ context.Context, registries lang.Registries) {
	for _, file := range []string{filepath.Join(os.Getenv("HOME"), ".m2", "settings.xml"), "/etc/maven/settings.xml"} {
		content, _ := os.ReadFile(file) // without it, Maven has its defaults
		address := centralMirror(content)
		if address == nil {
			continue
		}
		reached := registries.Add(address.String(), "")
		if address.Hostname() == "localhost" || strings.HasPrefix(address.Hostname(), "127.") {
			reached = registries.AddAliased(address.String())
		}
		registries.Set(reached, "HUGINN_MAVEN_MIRROR")
		return
	}
}

var environmentReference = regexp.MustCompile(`\$\{env\.(\w+)\}`)

// centralMirror finds the mirror that stands for Maven Central, with its login in the address, or nil.
func centralMirror(content []byte) *url.URL {
	value := func(written string) string {
		return environmentReference.ReplaceAllStringFunc(strings.TrimSpace(written), func(reference string) string {
			return os.Getenv(environmentReference.FindStringSubmatch(reference)[1])
		})
	}
	var settings mavenSettings
	err := xml.Unmarshal(content, &settings)
	if err != nil {
		return nil
	}
	for _, mirror := range settings.Mirrors {
		of := strings.Split(strings.ReplaceAll(value(mirror.Of), " ", ""), ",")
		covers := slices.Contains(of, "central") || slices.Contains(of, "*") || slices.Contains(of, "external:*")
		address, err := url.Parse(value(mirror.Address))
		if !covers || slices.Contains(of, "!central") || err != nil || address.Host == "" {
			continue
		}
		for _, server := range settings.Servers {
			if server.ID == mirror.ID && server.User != "" {
				address.User = url.UserPassword(value(server.User), value(server.Password))
			}
		}
		return address
	}
	return nil
}
