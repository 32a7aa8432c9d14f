package huginn_test

import (
	"fmt"
	"log"

	"go.yaml.in/yaml/v3"

	"github.com/huginn-bot/huginn"
)

// Learn what the App asks for, before you install it.
func ExampleManifest() {
	var app struct {
		Permissions map[string]string `yaml:"default_permissions"`
	}
	err := yaml.Unmarshal([]byte(huginn.Manifest()), &app)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("contents:", app.Permissions["contents"])
	// Output: contents: write
}
