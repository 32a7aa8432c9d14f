package config

import "time"

// Operator is what the person who runs Huginn has set.
type Operator struct {
	Listen string `yaml:"listen" json:"listen" form:"address"`
	// MetricsListen is empty for no metrics.
	MetricsListen string `yaml:"metrics_listen" json:"metrics_listen,omitempty" form:"address"`
	ConsoleListen string `yaml:"console_listen" json:"console_listen" form:"address"`
	// ConsoleURL is where people reach the console. It is empty if only the operator does.
	ConsoleURL string `yaml:"console_url" json:"console_url,omitempty" form:"site"`
	// ConsoleToken is empty for one that is generated.
	ConsoleToken string `yaml:"console_token" json:"-" secret:"true"`
	// DiffReviewMode says which writes to a person's work tree wait for their approval.
	DiffReviewMode string `yaml:"diff_review_mode" json:"diff_review_mode" oneof:"always auto never"`
	DataDir        string `yaml:"data_dir" json:"data_dir"`
	// DatabaseURL is empty for a private cluster in DataDir.
	DatabaseURL string `yaml:"database_url" json:"-" secret:"true"`
	// Workers is how many runs go on at once.
	Workers int `yaml:"workers" json:"workers" min:"1" max:"256"`
	// WorkerLabels say whose runs this process takes.
	WorkerLabels []string `yaml:"worker_labels" json:"worker_labels" form:"label" max:"20"`
	// Drain is how long runs may go on after the process is told to stop.
	Drain time.Duration `yaml:"drain" json:"drain,omitempty" min:"0" max:"24h"`

	GitHub  GitHub  `yaml:"github" json:"github"`
	Model   Model   `yaml:"model" json:"model"`
	Run     Limits  `yaml:"run" json:"run"`
	Sandbox Sandbox `yaml:"sandbox" json:"sandbox"`
	Caps    Caps    `yaml:"caps" json:"caps"`
	Keep    Keep    `yaml:"keep" json:"keep"`
	Log     Log     `yaml:"log" json:"log"`

	Slack    Slack       `yaml:"slack" json:"-"`
	Discord  ChatService `yaml:"discord" json:"-"`
	Telegram ChatService `yaml:"telegram" json:"-"`

	Organisation Organisation `yaml:"organisation" json:"organisation"`
	// Repositories is only read from the file.
	Repositories []Grant `yaml:"repositories" json:"-" env:"-" max:"500"`
	// MCP is only read from the file.
	MCP []MCPServer `yaml:"mcp" json:"-" env:"-" max:"20"`

	// File is the huginn.yml that was read, or else where one would be.
	File string `yaml:"-" json:"-"`
}

// Log is the form of what goes to standard error.
type Log struct {
	Format string `yaml:"format" json:"format" oneof:"text json"`
	Level  string `yaml:"level" json:"level" oneof:"debug info warn error"`
}

// GitHub is the App that Huginn acts as.
type GitHub struct {
	AppID          int64  `yaml:"app_id" json:"app_id" min:"1"`
	PrivateKeyFile string `yaml:"private_key_file" json:"-"`
	WebhookSecret  string `yaml:"webhook_secret" json:"-" secret:"true"`
	// PreviousWebhookSecret is accepted too, while the secret is being changed.
	PreviousWebhookSecret string `yaml:"previous_webhook_secret" json:"-" secret:"true"`
	// ClientID and ClientSecret let people sign in to the console.
	ClientID     string `yaml:"client_id" json:"client_id,omitempty"`
	ClientSecret string `yaml:"client_secret" json:"-" secret:"true"`
	// Poll, if set, is how often events are taken from the deliveries API.
	Poll time.Duration `yaml:"poll" json:"poll,omitempty" min:"0" max:"1h"`
	// APIURL is empty for github.com.
	APIURL string `yaml:"api_url" json:"api_url,omitempty"`
	// Handle is the name that follows @ in a command.
	Handle string `yaml:"handle" json:"handle" form:"handle"`
	// Accounts are those whose installations are served, with * for anyone. Without any, it is the App's owner.
	Accounts []string `yaml:"accounts" json:"accounts,omitempty" form:"account"`
}

// Model is an OpenAI-compatible server and the model to ask for.
type Model struct {
	URL    string `yaml:"url" json:"-"` // it may hold a password
	Name   string `yaml:"name" json:"name" env:"HUGINN_MODEL"`
	APIKey string `yaml:"api_key" json:"-" secret:"true"`
	// Context is the window in tokens, or zero if it was not given.
	Context int `yaml:"context" json:"context,omitempty" min:"1000"`
	// Timeout bounds one call.
	Timeout time.Duration `yaml:"timeout" json:"timeout" min:"1s"`
	// InputPrice and OutputPrice are dollars per million tokens.
	InputPrice  float64 `yaml:"input_price" json:"input_price,omitempty" min:"0"`
	OutputPrice float64 `yaml:"output_price" json:"output_price,omitempty" min:"0"`

	// Peers are further hosts of the same models, with the same key.
	Peers    []string `yaml:"peers" json:"-" form:"url"`
	Fallback Fallback `yaml:"fallback" json:"fallback"`
	// Stall is the longest silence within a streamed reply. Patience is how long an outage is waited out.
	Stall    time.Duration `yaml:"stall" json:"stall" min:"1s"`
	Patience time.Duration `yaml:"patience" json:"patience" min:"0"`
	// Profiles is a file of profiles that come before the built-in ones.
	Profiles string `yaml:"profiles" json:"profiles,omitempty"`
	Roles    Roles  `yaml:"roles" json:"roles"`
	// Others are further models that a repository's own roles may name.
	Others []string `yaml:"others" json:"others,omitempty"`
}

// Fallback is the server that takes over when no peer answers.
type Fallback struct {
	URL string `yaml:"url" json:"-" form:"url"`
	// Name is the model to ask it for, if that is another.
	Name   string `yaml:"name" json:"name,omitempty"`
	APIKey string `yaml:"api_key" json:"-" secret:"true"`
}

// Roles names other models for some roles.
type Roles struct {
	Planner string `yaml:"planner" json:"planner,omitempty"`
	Tester  string `yaml:"tester" json:"tester,omitempty"`
	Critic  string `yaml:"critic" json:"critic,omitempty"`
	// Summary is the cheap one. It also scouts, and judges commands.
	Summary string `yaml:"summary" json:"summary,omitempty"`
}

// Sandbox says how repository code is confined.
type Sandbox struct {
	Tier string `yaml:"tier" json:"tier" oneof:"auto bubblewrap landlock container none"`
	// Image is for the container tier, where a repository names none.
	Image     string `yaml:"image" json:"image,omitempty" form:"image"`
	MemoryMB  int    `yaml:"memory_mb" json:"memory_mb" min:"64"`
	Processes int    `yaml:"processes" json:"processes" min:"16"`
	DiskMB    int    `yaml:"disk_mb" json:"disk_mb" min:"1"`
	// Hosts, if set, are the only ones that a set-up may reach.
	Hosts []string `yaml:"hosts" json:"hosts,omitempty"`
	// PrivateHosts may be reached although their addresses are private.
	PrivateHosts []string `yaml:"private_hosts" json:"private_hosts,omitempty"`
	// Policy decides about commands that are not known to be safe. Allow lists further safe ones by their first words.
	Policy string   `yaml:"policy" json:"policy" oneof:"sandbox allowlist ask judge"`
	Allow  []string `yaml:"allow" json:"allow,omitempty"`
}

// Caps bound what all runs together may take. A day is the last 24 hours, and zero is no limit.
type Caps struct {
	ThreadRuns int   `yaml:"thread_runs" json:"thread_runs" min:"0"`
	Repository Share `yaml:"repository" json:"repository"`
	Total      Share `yaml:"total" json:"total"`
	// RepositoryWorkers and InstallationWorkers are runs at once.
	RepositoryWorkers   int `yaml:"repository_workers" json:"repository_workers" min:"0"`
	InstallationWorkers int `yaml:"installation_workers" json:"installation_workers" min:"0"`
}

// Share is what may be used in a day.
type Share struct {
	Runs   int           `yaml:"runs" json:"runs" min:"0"`
	Tokens int           `yaml:"tokens" json:"tokens" min:"0"`
	Cost   float64       `yaml:"cost" json:"cost" min:"0"`
	Time   time.Duration `yaml:"time" json:"time" min:"0"`
}

// Keep bounds what Huginn stores.
type Keep struct {
	DeliveryDays int `yaml:"delivery_days" json:"delivery_days" min:"4"`
	JournalDays  int `yaml:"journal_days" json:"journal_days" min:"1"`
	// RepositoryDays and DiskMB bound mirrors and caches.
	RepositoryDays int `yaml:"repository_days" json:"repository_days" min:"1"`
	DiskMB         int `yaml:"disk_mb" json:"disk_mb" min:"1"`
}
