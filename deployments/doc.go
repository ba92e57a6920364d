// Package deployments holds the files that run Braid in production, and only their tests in Go.
package deployments
