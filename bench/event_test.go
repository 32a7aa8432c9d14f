//go:build bench

package bench

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const eventSize = 8 << 10

// commentEvent is a remark on an issue, of exactly 8 KB. Like GitHub's own it is mostly addresses, with some prose,
// so that it neither parses nor compresses more easily than they do.
func commentEvent(repo int64) []byte {
	links := func(stem, names string) (fields string) {
		for name := range strings.FieldsSeq(names) {
			fields += fmt.Sprintf(`"%s_url":"https://api.github.example/%s/%s",`, name, stem, name)
		}
		return fields
	}
	account := func(login string) string {
		return fmt.Sprintf(`{%s"login":%q,"id":%d,"type":"User","site_admin":false}`,
			links("users/"+login, "avatar html followers following gists starred subscriptions organizations repos events"), login, len(login))
	}
	event := fmt.Sprintf(`{"action":"created","installation":{"id":1},"sender":%[1]s,`+
		`"repository":{%[2]s"id":%[3]d,"name":"ranges","full_name":"example/ranges","default_branch":"trunk","owner":%[4]s},`+
		`"issue":{%[5]s"number":1,"title":"clamp lets large values through","state":"open","labels":[],"user":%[1]s},`+
		`"comment":{"id":7,"created_at":"2026-01-01T00:00:00Z","user":%[1]s,"body":"PROSE"}}`,
		account("stranger"),
		links("repos/example/ranges", "forks keys collaborators teams hooks events assignees branches tags blobs refs trees statuses languages stargazers "+
			"contributors subscribers commits comments contents compare merges archive downloads issues pulls milestones labels releases deployments"),
		repo, account("example"), links("repos/example/ranges/issues/1", "labels comments events timeline"))

	dice, room := rand.New(rand.NewPCG(1, 1)), eventSize-len(event)+len("PROSE")
	words := strings.Fields("the a value bound upper lower is not when with clamp returns expected should test version since it and fails for large negative input I see this too")
	var prose strings.Builder
	for prose.Len() < room {
		prose.WriteString(words[dice.IntN(len(words))] + " ")
	}
	return []byte(strings.Replace(event, "PROSE", prose.String()[:room], 1))
}
