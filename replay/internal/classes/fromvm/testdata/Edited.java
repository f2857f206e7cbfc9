/** An agent replaces it by changed/Edited.java. It inherits an abstract method beside a default one, so it has an overpass. */
abstract class Edited implements Runnable, Iterable<String> {
    int edition() { return 1; }

    static class Concrete extends Edited {
        public void run() {}

        public java.util.Iterator<String> iterator() { return null; }
    }
}
