image: registry.example.com/huginn:1
host: huginn.example.com
settings:
  github: {app_id: 12345678}
  model: {url: "http://ollama.models:11434/v1", name: qwen3-coder}
  run: {max_tokens: 20000000}
  repositories:
    - {match: [acme/vision-*], worker: gpu}
pools:
  gpu:
    runs: 1
    drainSeconds: 0
    nodeSelector: {accelerator: large}
    autoscaling: {enabled: true}
