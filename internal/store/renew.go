package store

import (
	"context"
	"time"
)

const (
	// A job or a run whose lease nobody has renewed for leaseTime is taken to have lost its worker.
	leaseTime     = 8 * time.Second
	renewInterval = 2 * time.Second
)

// keepRenewing renews a lease in the background until stop is called.
func keepRenewing(ctx context.Context, renew func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		every(ctx, renewInterval, func() { renew(ctx) })
	}()
	return func() {
		cancel()
		<-done
	}
}

func every(ctx context.Context, interval time.Duration, do func()) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
			do()
		}
	}
}
