package files

import "context"

type clientKey struct{}

// NewContext returns the context of tasks that use a client's files.
func NewContext(ctx context.Context, c *Client) context.Context {
	return context.WithValue(ctx, clientKey{}, c)
}

// FromContext returns the client that NewContext was given.
func FromContext(ctx context.Context) (c *Client, ok bool) {
	c, ok = ctx.Value(clientKey{}).(*Client)
	return c, ok
}
