import java.util.function.IntSupplier;
import java.util.function.LongUnaryOperator;

/** Inlines each kind of invokedynamic that javac writes. */
public class Dynamic {
    record Key(int id, String name, double weight) {}

    final Key key = new Key(1, "one", 1), same = new Key(1, "one", 1), other = new Key(2, "two", 2);

    long lambdas(int n, long wide) {
        IntSupplier constant = () -> 3;
        LongUnaryOperator capturing = x -> x + n + wide + key.id;
        return constant.getAsInt() + capturing.applyAsLong(2);
    }

    int concatenations(int n, String s) { return ("n = " + n).length() + (s + ':' + (long) n + key.name).length(); }

    int records(int n) { return key.hashCode() + (key.equals(n % 2 == 0 ? same : other) ? 1 : 0); }

    int patterns(Object o) {
        return switch (o) {
            case String s -> 1;
            case Key k -> 2;
            default -> 3;
        };
    }

    long hot(int n) { return lambdas(n, 5) + concatenations(n, "s") + records(n) + patterns(n % 2 == 0 ? "s" : key); }

    public static void main(String[] args) {
        Dynamic d = new Dynamic();
        long sum = 0;
        for (int n = 0; n < 1_000_000; n++) sum += d.hot(n);
        System.out.println(sum);
    }
}
