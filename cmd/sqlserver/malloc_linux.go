package main

/*
#include <malloc.h>
#include <unistd.h>

// With cgo, Pebble's cached blocks come from malloc. glibc gives threads arenas of their
// own, and what is freed in one serves no other, so the process would outgrow its cache.
// One for every four cores keeps that small, and threads from queueing. This runs before
// Go starts a thread.
__attribute__((constructor)) static void share_arenas(void) {
#ifdef M_ARENA_MAX
	mallopt(M_ARENA_MAX, (int)(sysconf(_SC_NPROCESSORS_ONLN) + 3) / 4);
#endif
}
*/
import "C"
