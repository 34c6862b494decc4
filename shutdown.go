package percolite

import (
	"context"
	"errors"
	"time"
)

// drainTime is how long Close lets running statements finish.
const drainTime = 5 * time.Second

var errClosed = errors.New("percolite: the server is closed")

// Done is closed once the server has stopped: by Close, Shutdown or the SHUTDOWN statement, or by a fault.
func (s *Server) Done() <-chan struct{} { return s.done }

// Err returns the fault that stopped the server: its log could not be written, or its cluster evicted it.
// It is nil until Done is closed, and after a stop without one. Starting again on the same
// directory recovers every commit that was acknowledged.
func (s *Server) Err() error {
	select {
	case <-s.done:
		return s.fault
	default:
		return nil
	}
}

// Health returns nil if the server is running and its store is sound. A server with a damaged file, or
// whose flushes or compactions fail, says so here and goes on serving what it can.
func (s *Server) Health() error {
	select {
	case <-s.stopping:
		return errClosed
	default:
	}
	return s.store.Fault()
}

// Close is Shutdown with five seconds for running statements.
func (s *Server) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), drainTime)
	defer cancel()
	return s.Shutdown(ctx)
}

// Shutdown stops accepting connections, lets running statements finish until ctx ends, and aborts
// the rest. It then rolls back open transactions and closes the data, whether or not ctx has ended.
// A later call waits for the first, and returns the same error.
func (s *Server) Shutdown(ctx context.Context) error {
	s.lifetime.Lock()
	defer s.lifetime.Unlock()
	if s.closed {
		return s.closeErr
	}
	s.closed = true
	close(s.stopping)
	s.closeErr = s.stop(ctx)
	s.fault = s.store.Err()
	if s.closeErr == nil || errors.Is(s.closeErr, s.fault) {
		s.closeErr = s.fault
	}
	close(s.done)
	return s.closeErr
}

// stopOn stops the server at once if failed is closed, since no statement could commit any more.
func (s *Server) stopOn(failed <-chan struct{}) {
	select {
	case <-s.stopping:
	case <-failed:
		ctx, cancel := context.WithCancel(context.Background())
		cancel()
		go s.Shutdown(ctx) //nolint:errcheck // Err and later calls return it
	}
}

func (s *Server) stop(ctx context.Context) (err error) {
	if s.wire != nil {
		if s.metrics != nil {
			s.cfg.Metrics.Unregister(s.metrics)
		}
		if err := s.wire.Shutdown(ctx); err != nil {
			return err // the store must stay open under the statement, and has all that was acknowledged
		}
	}
	for _, listener := range s.listeners {
		_ = listener.Close() // Serve has closed those that it was given
	}
	s.client.close()
	s.serving.Wait()
	if s.engine != nil {
		err = s.engine.Close()
	}
	if s.store != nil {
		err = errors.Join(err, s.store.Close())
	}
	return err
}
