package kv

import (
	"math/rand/v2"
	"testing"
)

func TestCacheIndexActsAsAMap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var index cacheIndex
	model := map[uint32]uint32{}
	for step := range uint32(100_000) {
		// Few low bits make long runs of slots, which wrap around the end.
		tag := (1+random.Uint32N(20))<<16 - random.Uint32N(20)
		want, wanted := model[tag]
		if got, found := index.get(tag); found != wanted || found && got != want || index.count != len(model) {
			t.Fatalf("step %d: tag %x gave %d, %t; want %d, %t", step, tag, got, found, want, wanted)
		}
		if random.IntN(2) == 0 {
			index.set(tag, step)
			model[tag] = step
		} else {
			index.remove(tag)
			delete(model, tag)
		}
	}
}
