package process

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"
)

// Retry repeats work until it succeeds, or has failed for so long that something is stuck.
func Retry(ctx context.Context, what string, work func(context.Context) error) error {
	const patience, longest = 3 * time.Minute, 100 * time.Millisecond
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for began := time.Now(); ; {
		err := work(ctx)
		if err == nil {
			return nil
		}
		if ended := Pause(ctx, min(time.Millisecond+time.Since(began)/20, longest)); ended != nil {
			return fmt.Errorf("cannot %s: %w; the last try said: %w", what, ended, err)
		}
	}
}

// Pause fails if ctx ends first.
func Pause(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// Answers returns a check that a health endpoint says yes.
func Answers(url string) func(context.Context) error {
	return func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
		if err != nil {
			return err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s: %s", response.Status, body)
		}
		return nil
	}
}
