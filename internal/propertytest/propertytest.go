// Package propertytest sets up the tests that generate their cases.
package propertytest

import "flag"

// FixSeed makes them repeatable. Call it in TestMain, and pass -rapid.seed=0 to try new cases.
func FixSeed() {
	err := flag.Set("rapid.seed", "1")
	if err != nil {
		panic(err)
	}
}
