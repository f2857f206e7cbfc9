package java.lang;

/** Lacks all that the JVM counts on, as a stub of Android's library does. */
public class System {}
