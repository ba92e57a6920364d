// Package formats tests that what each released format stored still opens, and still runs.
package formats
