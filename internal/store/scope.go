package store

import "slices"

// Scope is the repositories that a query may read. The zero Scope has none.
type Scope struct {
	// All takes in every repository, and people's own clones.
	All bool
	// Repos are GitHub's ids.
	Repos []int64
}

// Everything is the operator's Scope.
func Everything() Scope { return Scope{All: true} }

// Has reports whether a repository is within the scope. A clone's id is zero.
func (s Scope) Has(repo int64) bool { return s.All || repo != 0 && slices.Contains(s.Repos, repo) }

// inScope is Has in SQL. A query that uses it takes the scope's All and Repos as its first arguments.
const inScope = `($1 OR repo_id <> 0 AND repo_id = ANY($2::bigint[]))`
