/** The second edition, with new constants. */
abstract class Edited implements Runnable, Iterable<String> {
    int edition() { return "second edition".length() + 1_000_000; }

    static class Concrete extends Edited {
        public void run() {}

        public java.util.Iterator<String> iterator() { return null; }
    }
}
