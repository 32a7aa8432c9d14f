package permit

import (
	"slices"
	"strings"

	"github.com/huginn-bot/huginn/internal/store"
)

// User is whoever uses the console or the cockpit. The zero User may see nothing and do nothing.
type User struct {
	name     string
	operator bool
	rights   []store.Right
}

// Operator is trusted like a writer of every repository, and is nobody in particular. The name, such as "The console",
// has a space in it, so that it is no GitHub login.
func Operator(name string) User { return User{name: name, operator: true} }

// SignedIn is a person whom GitHub has vouched for.
func SignedIn(person store.Person) User { return User{name: person.Login, rights: person.Rights} }

// Name is the author of all that the user says.
func (u User) Name() string { return u.name }

// Login is empty for the operator.
func (u User) Login() string {
	if u.operator {
		return ""
	}
	return u.name
}

// Equal reports whether two users have the same name and the same rights.
func (u User) Equal(other User) bool {
	return u.name == other.name && u.operator == other.operator && slices.Equal(u.rights, other.rights)
}

// Scope is what the user may see. Runs and chats in a clone are the operator's alone.
func (u User) Scope() store.Scope {
	scope := store.Scope{All: u.operator}
	for _, right := range u.rights {
		scope.Repos = append(scope.Repos, right.Repo)
	}
	return scope
}

// Forbidden is the error of a request that the user's rights do not cover, however things stand.
type Forbidden struct{ Reason string }

func (f Forbidden) Error() string { return f.Reason }

// CheckWrite refuses unless the user may steer a repository's runs and change its memory. If they may not even see it,
// the error is store.ErrNotFound, so that they learn nothing of it.
func (u User) CheckWrite(repo int64) error {
	if !u.Scope().Has(repo) {
		return store.ErrNotFound
	}
	return u.checkWrite(func(right store.Right) bool { return right.Repo == repo })
}

// CheckWriteByName refuses unless the user may start a run in owner/name.
func (u User) CheckWriteByName(name string) error {
	return u.checkWrite(func(right store.Right) bool { return strings.EqualFold(right.Name, name) })
}

// WritesAny reports whether there is a repository in which the user may start a run.
func (u User) WritesAny() bool { return u.checkWrite(func(store.Right) bool { return true }) == nil }

func (u User) checkWrite(isWanted func(store.Right) bool) error {
	allows := func(right store.Right) bool { return right.Write && isWanted(right) }
	if u.operator || slices.ContainsFunc(u.rights, allows) {
		return nil
	}
	return Forbidden{"That takes write access to the repository, and the App must be installed on it."}
}
