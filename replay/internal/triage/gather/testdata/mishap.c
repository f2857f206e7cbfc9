/* The native half of Mishap.java. */
#include <jni.h>
#include <stdlib.h>
#include <string.h>

static void scribble(volatile int *at) { *at = 1; }

JNIEXPORT void Java_Mishap_fail(JNIEnv *env, jclass class, jint how) {
  if (how == 1) scribble((int *)16);
  if (how == 2) abort();
  if (how == 3) (*env)->FatalError(env, "giving up");
  if (how == 4) (*env)->CallStaticVoidMethod(env, class, (*env)->GetStaticMethodID(env, class, "callback", "()V"));
  if (how == 5) scribble((int *)strlen((char *)(size_t)how));
}
