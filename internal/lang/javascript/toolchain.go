package javascript

import (
	"cmp"
	"context"
	"os"
	"regexp"
	"strings"

	"github.com/huginn-bot/huginn/internal/lang"
)

// nest separates a test's file, groups and title.
const nest = " > "

var files = lang.Files{
	Manifests: []string{"package.json", "pnpm-workspace.yaml"},
	Lockfiles: []string{
		"package-lock.json",
		"npm-shrinkwrap.json",
		"pnpm-lock.yaml",
		"yarn.lock",
		"bun.lock",
		"bun.lockb",
	},
	Settings:     []string{".npmrc", ".yarnrc", ".yarnrc.yml", ".nvmrc", ".node-version", "**/patches/*.patch"},
	TypeSettings: []string{"{ts,js}config*.json"},
	Code:         []string{".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx"},
	Tests:        []string{"test.{js,cjs,mjs,ts}", "tests.{js,cjs,mjs}", "*[._-]{test,spec}.*", "*.test-d.ts"},
	Entries: []string{
		`"(main|module|bin|exports|import|default|\.[\w./-]*)"\s*:\s*"(\./)?FILE"`,
		`"start"\s*:\s*"[^"]* (\./)?FILE[" ]`,
	},
	TestSetup: []string{
		".taprc",
		".babelrc",
		".env.test{,.local}",
		"{jest,vitest}.{config,setup,workspace}.*",
		"setupTests.*",
		".mocharc*",
		".{c8,nyc}rc*",
		"mocha.opts",
		"ava.config.*",
		"**/node_modules/**",
	},
	Generated:    []string{"**/node_modules/**", "*.min.js"},
	Dependencies: []string{"node_modules"},
	Installed:    []string{"**/.yarn/**", ".yarn", ".pnp.*", "**/.husky/**", ".husky", ".pnpm-store"},
	SharedSetup:  []string{"vite.config.*"},
	SetupKeys:    map[string][]string{"package.json": {"jest", "vitest", "tap", "mocha", "ava", "c8", "nyc", "scripts.test"}},
}

var naming = lang.Naming{
	Example: "path/file.test.js > group > title", Below: []string{nest}, Qualifiers: []string{nest},
	Also: func(c lang.Case, name string) bool {
		name = strings.ReplaceAll(name, " › ", nest)
		whole := strings.ReplaceAll(c.Name, " › ", nest)
		titles := strings.TrimPrefix(whole, c.File+nest)
		return c.Naming.Under(whole, name) || c.Naming.Under(titles, name) || strings.HasSuffix(whole, nest+name) ||
			strings.ReplaceAll(titles, nest, " ") == name
	},
}

// counting goes by TAP, by the report for Mocha, and by the line that Jest prints for each file.
func counting(runner string) lang.Counting {
	if runner == "jest" {
		return lang.Counts("test file", `^(PASS|FAIL) `)
	}
	return lang.Counts("test", `^\s*(not )?ok\b|^\{"event":"(pass|skip|fail)"`)
}

func toolchains() []lang.Toolchain {
	runner := func(name, program string, adopt lang.Adopt, run lang.Run) lang.Runner {
		extensions := append([]string{".snap", ".coffee"}, files.Code...)
		return lang.Runner{
			Name: name, Program: program, Extensions: extensions, Naming: naming, Adopt: adopt, Run: run,
			Isolates: name != "mocha", ResultLines: tapLines, Done: counting(name),
		}
	}
	return []lang.Toolchain{
		{
			Name:         "Node.js",
			Files:        files,
			Failures:     failures,
			TypeChecksOn: []lang.Replacement{{Pattern: `@ts-nocheck`}},
			TypeCheckers: []string{"tsc", "tsgo", "vue-tsc", "tsd", "tstyche"},
			Machine: lang.Machine{
				Programs: []string{"node", "npm", "pnpm", "yarn"},
				Env: []string{
					"npm_config_offline=true",
					"npm_config_update_notifier=false",
					"npm_config_cache=$XDG_CACHE_HOME/npm",
					"pnpm_config_verify_deps_before_run=false",
					"HUSKY=0",
				},
				Offline: []string{"ENOTCACHED"},
				Online: []string{
					"npm_config_offline=false", "npm_config_audit=false", "npm_config_fund=false",
					// A project may ask for another version of npm than the one that comes with Node.js.
					"npm_config_engine_strict=false",
					"PNPM_HOME=$XDG_CACHE_HOME/pnpm", "YARN_GLOBAL_FOLDER=$XDG_CACHE_HOME/yarn-global",
				},
				Dated: lang.TimeVariable("npm_config_before"),
				Path:  []string{"$PWD/node_modules/.bin", "$HUGINN_ROOT/node_modules/.bin"},
				Probe: "npm --version >/dev/null && node --version", Debian: "nodejs npm",
				Registries: registries,
			},
			Runners: []lang.Runner{
				withMatching(runner("vitest", "vitest run", adoptVitest, runJest)),
				withMatching(runner("jest", "jest", adoptJest, runJest)),
				runner("mocha", "mocha", adoptMocha, runMocha),
				runner("ava", "ava --tap", adoptAva, runTAP),
				runner("node", "node --test-reporter=tap", adoptNode, runTAP),
				runner("tap", "node", adoptTAP, runTAP),
			},
			Expand: expand,
			Role:   role,
			Find:   find, Manager: managerOf,
			LockCheck:     lockCheck,
			Explain:       explain,
			WithCanary:    withCanary,
			Compile:       compile,
			ReleaseChecks: releaseChecks,
		},
	}
}

// explain sorts the output of a script, or of a compiler.
func explain(output string) lang.Problem {
	missing := lang.Captures(typeScriptMissing, output)
	if missing != nil {
		return lang.Problem{Kind: lang.MissingName, Missing: missing, Output: output}
	}
	if !strings.Contains(output, "Node.js v") {
		return lang.Problem{Kind: lang.Build, Output: output}
	}
	return loadProblem("", output)
}

var typeScriptMissing = regexp.MustCompile(
	`TS(?:2305|2724): .* member (?:named )?'([\w$]+)'|TS(?:2339|2551): Property '([\w$]+)'|TS2304: Cannot find name '([\w$]+)'`,
)

// npmLogin matches a line such as //host/path/:_authToken=value.
var npmLogin = regexp.MustCompile(`(?m)^\s*(//\S+?)/?:(_authToken|_auth)\s*=\s*"?([^"\s]+)`)

func registries(ctx context.Context, r lang.Registries) {
	registry, login := strings.TrimSpace(lang.Ask(ctx, "npm", "config", "get", "registry")), ""
	settings, _ := os.ReadFile(cmp.Or(os.Getenv("NPM_CONFIG_USERCONFIG"), lang.InHome(".npmrc")))
	for _, match := range npmLogin.FindAllStringSubmatch(string(settings), -1) {
		if strings.Contains(registry+"/", match[1]+"/") {
			login = map[string]string{"_authToken": "Bearer ", "_auth": "Basic "}[match[2]] + os.ExpandEnv(match[3])
		}
	}
	// Yarn 1 reads npm's variable. Later versions refuse to start with the one that it has of its own.
	r.Set(
		r.Add(registry, login),
		"npm_config_registry",
		"pnpm_config_registry",
		"YARN_NPM_REGISTRY_SERVER",
		"COREPACK_NPM_REGISTRY",
	)
	if login != "" {
		r.Set("always", "npm_config_replace_registry_host")
	}
}
