package main

/*
#include <malloc.h>

// With cgo, Pebble's cached blocks come from malloc. glibc gives threads arenas of their
// own, and what is freed in one serves no other, so the process would outgrow its cache.
// This runs before Go starts a thread.
__attribute__((constructor)) static void share_one_arena(void) {
#ifdef M_ARENA_MAX
	mallopt(M_ARENA_MAX, 1);
#endif
}
*/
import "C"
