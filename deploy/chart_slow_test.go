//go:build slow

package deploy_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/huginn-bot/huginn/internal/config"
	"github.com/huginn-bot/huginn/internal/serve/servetest"
)

// settingsOf reads what a deployment's Huginn would.
func settingsOf(t *testing.T, c cluster, deployment string) config.Operator {
	var listed []struct{ Name, Value string }
	servetest.Must(t, json.Unmarshal([]byte(c.get("deployment/"+deployment, ".spec.template.spec.containers[0].env")), &listed))
	env := map[string]string{}
	for _, variable := range listed {
		env[variable.Name] = variable.Value
	}
	file := c.write("huginn.yml", c.get("configmap/huginn-settings", `.data.huginn\.yml`))
	settings, err := config.Load(file, func(name string) string { return env[name] })
	servetest.Must(t, err)
	return settings
}

func TestTheChartInstallsOnARealAPIServer(t *testing.T) {
	c := startCluster(t)
	install := []string{"helm", "upgrade", "--install", "huginn", "chart", "--values", "testdata/values.yaml"}
	said := c.run(install...)
	if strings.Contains(said, "Warning") {
		t.Errorf("the server warns: %s", said)
	}

	// The server drops without a word what its feature gates do not allow.
	const pod, gpu = ".spec.template.spec", "deployment/huginn-worker-gpu"
	for _, check := range [][3]string{
		{gpu, pod + ".hostUsers", "false"},
		{gpu, pod + ".containers[0].securityContext.procMount", "Unmasked"},
		{gpu, pod + ".nodeSelector.accelerator", "large"},
		{gpu, pod + ".terminationGracePeriodSeconds", "40"},
		{"deployment/huginn-worker-default", pod + ".terminationGracePeriodSeconds", "640"},
		{"deployment/huginn-web", pod + ".containers[0].lifecycle.preStop.sleep.seconds", "5"},
		{"hpa/huginn-worker-gpu", ".spec.metrics[0].external.metric.selector.matchLabels.worker_label", "gpu"},
		{"networkpolicy/huginn", ".spec.egress[2].ports[*].port", "5432 6432 11434"},
		{"ingress/huginn-web", ".spec.rules[0].http.paths[*].backend.service.port.name", "http console"},
	} {
		got := c.get(check[0], check[1])
		if got != check[2] {
			t.Errorf("%s%s is %q, want %q", check[0], check[1], got, check[2])
		}
	}

	s := settingsOf(t, c, "huginn-worker-gpu")
	got := fmt.Sprintln(s.GitHub.AppID, s.Run.MaxTokens, s.GrantFor("acme/vision-eye").Worker, s.WorkerLabels, s.Workers, s.Sandbox.Tier, s.ConsoleURL)
	if got != "12345678 20000000 gpu [gpu] 1 bubblewrap https://huginn.example.com\n" {
		t.Errorf("a worker reads %s", got)
	}

	// These are the levels of Pod Security that the manual names.
	for _, level := range []string{"restricted", "baseline", "privileged"} {
		c.run("kubectl", "create", "namespace", level)
		c.run("kubectl", "label", "namespace", level, "pod-security.kubernetes.io/enforce="+level)
		for deployment, admitted := range map[string]bool{"huginn-web": true, "huginn-worker-default": level == "privileged"} {
			said, err := c.admit(deployment, level)
			if (err == nil) != admitted {
				t.Errorf("%s at the level %s: %s", deployment, level, said)
			}
		}
	}

	const annotations = ".spec.template.metadata.annotations"
	before := c.get(gpu, annotations)
	c.run(append(install, "--set", "settings.log.level=debug")...)
	if c.get(gpu, annotations) == before {
		t.Error("new settings leave the pods as they are")
	}
	for _, wrong := range []string{"pools.gpu.replica=2", "pools.GPU.runs=1", "host=", "image="} {
		_, err := c.try("", append(install, "--set", wrong)...)
		if err == nil {
			t.Errorf("%s is taken", wrong)
		}
	}
}
