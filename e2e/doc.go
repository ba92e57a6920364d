// Package e2e tests Braid as its users meet it: through the client and real workers, on real servers.
package e2e
