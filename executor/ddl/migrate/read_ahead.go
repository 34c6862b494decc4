package migrate

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// chunkBytes is about how much readAhead passes from one goroutine to the other at a time.
const chunkBytes = 256 << 10

var errUnwanted = errors.New("no more records are wanted")

// readAhead is each(visit), with each on a goroutine of its own so that the two overlap.
// That goroutine has ended when readAhead does, and a panic there is raised again here.
func readAhead(each func(visit func(record) error) error, visit func(record) error) error {
	const chunks = 3
	full, empty := make(chan []byte, chunks), make(chan []byte, chunks)
	for range chunks - 1 {
		empty <- nil
	}
	var failure error
	var panicked any
	go func() {
		defer close(full)
		defer func() {
			if cause := recover(); cause != nil {
				panicked = fmt.Sprintf("%v\n%s", cause, debug.Stack())
			}
		}()
		failure = fillChunks(each, empty, full)
	}()
	defer func() {
		close(empty)
		for more := true; more; {
			_, more = <-full
		}
		if panicked != nil {
			panic(panicked)
		}
	}()

	for chunk := range full {
		for rest := chunk; len(rest) > 0; {
			r, size := cutRecord(rest)
			if err := visit(r); err != nil {
				return err
			}
			rest = rest[size:]
		}
		empty <- chunk[:0]
	}
	return failure
}

// fillChunks stops early once empty is closed.
func fillChunks(each func(visit func(record) error) error, empty <-chan []byte, full chan<- []byte) error {
	var chunk []byte
	err := each(func(r record) error {
		chunk = appendRecord(chunk, r)
		if len(chunk) < chunkBytes {
			return nil
		}
		full <- chunk
		var wanted bool
		chunk, wanted = <-empty
		if !wanted {
			return errUnwanted
		}
		return nil
	})
	full <- chunk
	return err
}
