// Package speed times the paths that users take, apart from the shapes of `braid bench`. It holds only benchmarks.
package speed
