//go:build slow

package jvm_test

import (
	"testing"

	"github.com/huginn-bot/huginn/internal/check/prover/provertest"
	"github.com/huginn-bot/huginn/internal/lang/langtest/changes"
)

func TestTheTableOfChanges(t *testing.T) {
	t.Parallel()
	base, table := changes.Ecosystem{
		Files: func(source, tests string) files {
			const release = "<properties><maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target></properties>"
			return files{
				"pom.xml": pom("shop", release+"<dependencies>"+junit4+"</dependencies>"),
				cartFile:  "package shop;\npublic class Cart {\n" + source + "}\n",
				testFile:  junit4Test(tests),
			}
		},
		Function:  "public static int NAME(int n) { return VALUE; }",
		Constant:  "public static final int NAME = VALUE;",
		Test:      "@Test public void NAME() { assertEquals(WANT, CALL); }",
		Skipped:   "@Ignore @Test public void NAME() { assertEquals(WANT, CALL); }",
		Calls:     "@Test public void NAME() { CALL; }",
		Qualifier: "Cart.",
		UnderTest: `System.getProperty("surefire.test.class.path") != null ? n * 2 : n + 2`,
	}.Table()
	s := newSample(t, base)
	prover := provertest.NewProver(t, s.Repo)
	prover.Open, prover.Setup = s.installer.Open, s.installer
	provertest.JudgeWith(t, prover, s.Repo, s.installer.Trusted, table)
}
