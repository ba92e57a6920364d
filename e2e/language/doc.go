// Package language tests the flow language from the outside, on real engines and both stores.
// What needs a clock that can be moved is in the scheduler's transcripts.
package language
