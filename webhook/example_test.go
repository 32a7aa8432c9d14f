package webhook_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/huginn-bot/huginn/webhook"
)

// queue is a Store. A real one writes to a disk before it returns, since GitHub does not try again.
type queue chan webhook.Delivery

func (q queue) Save(_ context.Context, delivery webhook.Delivery) error {
	q <- delivery
	return nil
}

// Take a signed delivery in, and read its command afterwards.
func Example() {
	const secret = "the App's webhook secret"
	deliveries := make(queue, 1)
	handler, err := webhook.NewHandler(deliveries, secret)
	if err != nil {
		log.Fatal(err)
	}

	// This is what GitHub does.
	const payload = `{"action": "created", "repository": {"id": 1, "name": "shop", "owner": {"login": "acme"}},
		"issue": {"number": 7}, "comment": {"id": 2, "body": "@mybot deploy staging"}}`
	signature := hmac.New(sha256.New, []byte(secret))
	signature.Write([]byte(payload))
	request, response := httptest.NewRequest(http.MethodPost, "/webhook", strings.NewReader(payload)), httptest.NewRecorder()
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("X-GitHub-Event", "issue_comment")
	request.Header.Set("X-GitHub-Delivery", "72d3162e")
	request.Header.Set("X-Hub-Signature-256", fmt.Sprintf("sha256=%x", signature.Sum(nil)))
	handler.ServeHTTP(response, request)
	if response.Code != http.StatusAccepted {
		log.Fatal(response.Body)
	}

	event, err := (<-deliveries).Parse()
	if err != nil {
		log.Fatal(err)
	}
	for _, command := range webhook.Commands(event.Comment.Body, "mybot") {
		fmt.Printf("%s#%d: %s %q\n", event.Repository.FullName(), event.Thread.Number, command.Verb, command.Text)
	}
	// Output: acme/shop#7: deploy "staging"
}

// What is quoted, or written as code, is no command.
func ExampleCommands() {
	for _, command := range webhook.Commands("> @mybot deploy\n\nNot `@mybot deploy`, please.\n\n/mybot Rollback to Monday", "mybot") {
		fmt.Printf("%s %q\n", command.Verb, command.Text)
	}
	// Output: rollback "to Monday"
}
