package agent

import "context"

// ask makes one request. The budgets count the coming prompt too, and then the reply while it arrives.
func (c *conversation) ask(ctx context.Context, model Model, request Request) (Message, error) {
	recorded := 0
	for _, message := range c.messages {
		recorded += message.Usage.Total()
	}
	exceeds := func(tokens int) bool { return c.MaxTokens > 0 && recorded+c.lost+tokens > c.MaxTokens }
	guess := estimateTokens(request.Messages, request.Tools)
	if exceeds(guess) {
		return Message{}, ErrTokenLimit
	}
	if c.Allow != nil {
		err := c.Allow(ctx, guess)
		if err != nil {
			return Message{}, err
		}
	}
	request.OnUsage = func(used Usage) error {
		switch {
		case exceeds(used.Total()):
			return ErrTokenLimit
		case c.OnUsage != nil:
			return c.OnUsage(used)
		}
		return nil
	}
	reply, err := model.Reply(ctx, request)
	reply.Role = RoleAssistant
	if reply.Usage.Total() == 0 {
		reply.Usage = Usage{Prompt: guess, Completion: estimateTokens([]Message{reply}, nil)}
	}
	return reply, err
}

// lose counts an attempt that brought no message.
func (c *conversation) lose(ctx context.Context, lost Usage) error {
	c.lost += lost.Total()
	if c.OnLoss == nil {
		return nil
	}
	return c.OnLoss(ctx, lost)
}
