/* The native half of Mishap.java. */
#include <stdlib.h>

__attribute__((noinline)) static void scribble(volatile int *at) { *at = 1; }

void Java_Mishap_fail(void *env, void *class, int how) {
  if (how == 1) scribble((int *)16);
  if (how == 2) abort();
}
