/** A test renames these methods, as Kotlin or Clojure might name them. */
public class Odd {
    static int m0(int x) { return x + 1; }
    static int m1(int x) { return x + 1; }
    static int m2(int x) { return x + 1; }
    static int m3(int x) { return x + 1; }
    static int m4(int x) { return x + 1; }
    static int m5(int x) { return x + 1; }
    static int m6(int x) { return x + 1; }

    public static void main(String[] args) {
        m0(m1(m2(m3(m4(m5(m6(0)))))));
    }
}
