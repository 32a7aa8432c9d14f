package jvm

import (
	"slices"

	"github.com/huginn-bot/huginn/internal/lang"
)

// The runners, as the settings name them.
const (
	mavenRunner  = "maven"
	gradleRunner = "gradle"
)

var codeExtensions = []string{".java", ".kt", ".groovy", ".scala"}

var testFiles = []string{
	"**/src/test/**", "**/src/*Test/**", "**/src/testFixtures/**", "**/src/it/**", "**/src/*-test/**",
}

// jdkFiles pin the version of the JDK.
var jdkFiles = []string{".sdkmanrc", ".java-version", ".tool-versions"}

func toolchains() []lang.Toolchain { return []lang.Toolchain{mavenToolchain(), gradleToolchain()} }

func mavenToolchain() lang.Toolchain {
	return lang.Toolchain{
		Name: "maven", Failures: failures,
		Files: lang.Files{
			Manifests: []string{"pom.xml"},
			Settings:  slices.Concat(jdkFiles, []string{"**/.mvn/*.config", "**/.mvn/extensions.xml"}),
			Code:      codeExtensions,
			Tests:     testFiles,
			TestSetup: []string{
				"junit-platform.properties", "testng.xml", "**/.mvn/*.config",
				"**/src/test/**/META-INF/services/org.junit.*",
			},
			SetupKeys: map[string][]string{
				"pom.xml": {`<argLine>[^<]*</argLine>`, `(?s)<systemPropertyVariables>.*?</systemPropertyVariables>`},
			},
			SourceRoots: []string{"src/main"},
			Generated:   []string{"mvnw", "mvnw.cmd"},
		},
		Machine: lang.Machine{
			Programs:   []string{"java", "javac", "mvn"},
			Settings:   []string{"java*", "maven/m2.conf", "maven/logging"},
			Folders:    installations,
			Downloads:  []string{"jvm/maven"},
			Registries: addMirror,
			Probe:      "javac -version >/dev/null 2>&1 && mvn --version",
			Debian:     "default-jdk-headless maven",
		},
		Runners: []lang.Runner{{
			Name: mavenRunner, Program: "mvn", Extensions: codeExtensions, Naming: naming(),
			Adopt: adoptMaven, Run: runMaven, ResultLines: resultLines, RunsAlone: true,
			Done: lang.Counts("test suite", `Tests run: .*Time elapsed`),
		}},
		Expand:  unwrap("mvn", "mvnw", "mvnd"),
		Role:    mavenRole,
		Find:    findMaven,
		Focused: focusedMaven,
		Explain: explain,
		WithCanary: func(file string, content []byte, word string) []byte {
			return withCanary(file, content, word, "")
		},
	}
}

func gradleToolchain() lang.Toolchain {
	return lang.Toolchain{
		Name: "gradle", Failures: failures,
		Files: lang.Files{
			Manifests: slices.Concat(gradleSettingsFiles, gradleBuildFiles),
			Lockfiles: []string{"gradle.lockfile"},
			Settings: slices.Concat(jdkFiles, []string{
				"*.gradle", "*.gradle.kts", "gradle.properties", "gradle-wrapper.properties", "*.versions.toml",
				"**/buildSrc/src/main/**",
			}),
			Code:        codeExtensions,
			Tests:       testFiles,
			SourceRoots: []string{"src/main", "src/commonMain", "src/jvmMain"},
			Generated:   []string{"gradlew", "gradlew.bat"},
		},
		// Debian's Gradle is too old to use, so it always comes from conda-forge unless the machine has its own.
		Machine: lang.Machine{Programs: []string{"gradle"}}, // a set-up installs it, and Maven's probe tries the JDK
		Runners: []lang.Runner{{
			Name: gradleRunner, Program: "gradle", Extensions: codeExtensions, Naming: naming(),
			Adopt: adoptGradle, Run: runGradle, ResultLines: resultLines, RunsAlone: true,
		}},
		Expand: unwrap("gradle", "gradlew"),
		Role:   gradleRole,
		Find:   findGradle,
	}
}
