// Dies as a JVM does: a fault some calls deep, then abort() from the handler.
#include <signal.h>
#include <stdlib.h>

void (*volatile wild)(void) = (void (*)(void))0x10;
int *volatile nowhere = (int *)0x58;
volatile int sink;

static void handler(int signal, siginfo_t *info, void *context) { abort(); }

__attribute__((noinline)) static void faulting(int callWild) {
  if (callWild) wild();
  *nowhere = 1;
}

// Over-alignment together with a variable size makes gcc describe this frame by expressions.
__attribute__((noinline)) static void realigned(int n) {
  volatile char aligned[64] __attribute__((aligned(64))), varying[n];
  aligned[0] = varying[0] = 1;
  faulting(n > 1);
  sink = aligned[0] + varying[0];
}

// Its last instruction is a call, so the return address is where the next function starts.
__attribute__((noinline, noreturn)) static void dying(void) { for (;;) *nowhere = 1; }
__attribute__((noinline)) void guilty(void) { dying(); }
void innocent(void) { sink++; }

int main(int argc, char **argv) {
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO}, 0);
  if (argc == 3) guilty();
  realigned(argc);
  return sink;
}
