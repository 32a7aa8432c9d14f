package jvm

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	testAnnotation = regexp.MustCompile(`@(?:[\w.]+\.)?Test\b`)
	otherJupiter   = regexp.MustCompile(`@(?:ParameterizedTest|RepeatedTest|TestFactory)\b`)
	oldStyleTest   = regexp.MustCompile(`public void test\w*\(\)`)
)

// withCanary adds a failing test to the class that declares a method, or else to the class of the file's first test.
// It gives nil for a file whose tests are of an unknown kind.
func withCanary(file string, content []byte, word, method string) []byte {
	code := blank(content)
	annotation, at := firstTest(code)
	name := regexp.QuoteMeta(strings.ToValidUTF8(method, ""))
	declaration := regexp.MustCompile("\\b(?:void|fun)\\s+`?" + name + "`?\\s*\\(").FindIndex(code)
	if declaration != nil && at >= 0 {
		at = declaration[0]
	}
	end := endOfBlock(code, at)
	if end < 0 || path.Ext(file) == ".scala" {
		return nil
	}
	// JUnit 3 knows a test by the start of its name. The condition keeps linters from objecting.
	test := "public void test" + word + `() { if (System.nanoTime() != 0) { throw new AssertionError("planted"); } }`
	if path.Ext(file) == ".kt" {
		test = "fun test" + word + `() { if (System.nanoTime() != 0L) { throw AssertionError("planted") } }`
	}
	return slices.Concat(content[:end], []byte("\n"+annotation+" "+test+"\n"), content[end:])
}

// firstTest gives the annotation that makes a method a test in this code, and the offset of a test, or -1.
func firstTest(code []byte) (annotation string, at int) {
	plain, other, old := testAnnotation.FindIndex(code), otherJupiter.FindIndex(code), oldStyleTest.FindIndex(code)
	switch {
	case plain != nil:
		return string(code[plain[0]:plain[1]]), plain[0]
	case other != nil:
		return "@org.junit.jupiter.api.Test", other[0]
	case old != nil:
		return "", old[0]
	}
	return "", -1
}

// endOfBlock gives the offset of the brace that closes the block around an offset, or -1.
func endOfBlock(code []byte, at int) int {
	for depth := 1; at >= 0; at++ {
		next := bytes.IndexAny(code[at:], "{}")
		if next < 0 {
			break
		}
		at += next
		if code[at] == '{' {
			depth++
			continue
		}
		depth--
		if depth == 0 {
			return at
		}
	}
	return -1
}
