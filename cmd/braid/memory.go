package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// ballast counts as live heap, so that the collector does not run constantly while the real heap
	// is small. It is never touched, so it takes no resident memory.
	ballast = 64 << 20
	// Up to easyMemory the collector keeps its usual pace. Beyond it, garbage may take leastSpare and a share of what is live.
	easyMemory = 384 << 20
	leastSpare = 96 << 20
	spareShare = 6
)

// limitGarbage keeps large values from taking twice their memory, as the collector would let them. It moves the
// soft limit along with the live heap, so a heap that must grow can. GOGC or GOMEMLIMIT turns it off.
func limitGarbage() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		followHeap([]metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"}})
	}
}

func followHeap(samples []metrics.Sample) {
	metrics.Read(samples)
	live := int64(samples[0].Value.Uint64() + samples[1].Value.Uint64())
	debug.SetMemoryLimit(max(easyMemory, live+live/spareShare+leastSpare))
	// The next collection finds this pointer unreachable.
	runtime.AddCleanup(new(*byte), followHeap, samples)
}
