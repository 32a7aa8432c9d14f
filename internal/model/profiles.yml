# The first profile whose match occurs in the model's name is used. A name is taken to start with a slash.
# Prices change too often to be built in.

# Through OpenRouter, which has no Responses API for them, and needs markers to cache Claude.
- match: anthropic/claude
  cache_markers: true
  max_output: 16000
- match: openai/gpt-
  token_parameter: max_completion_tokens

# These refuse tools beside reasoning in chat completions, and any temperature.
- match: [/gpt-5, /gpt-6, /o3, /o4]
  api: responses
  reasoning_effort: medium
- match: [/gpt-4, /o1]
  token_parameter: max_completion_tokens

- match: claude
  max_output: 16000
- match: deepseek
  max_output: 8000

# Small models lose track of anchors, and ramble unless stopped.
- match: [smollm, 0.5b, 0.6b, 1.5b, 1.7b, -3b, ":3b", -4b, ":4b", -7b, ":7b", -8b, ":8b"]
  prompt: guided
  edit: replace
  temperature: 0.2
  max_output: 4000
