import java.util.function.IntSupplier;

/** Holds each shape of instruction and constant. Sample.class is this file, from javac 21. */
public class Sample {
    long total;

    Object operands(int n) {
        n += 1000;
        n -= 3;
        total += 5_000_000_000L;
        double d = 0.25 * n + 1.5f * n + 100_000 - 7 + -300;
        int[][] grid = new int[n][-100];
        boolean[] flags = new boolean[-3000];
        IntSupplier size = "caf\u00e9"::length;
        return size.getAsInt() > 70_000 ? grid : flags;
    }

    static int switches(int n) {
        switch (n) {
            case -1: return 4;
            case 0: return 5;
            case 1: return 6;
            default:
        }
        try {
            switch (n) {
                case 10: return 1 / n;
                case 10_000: return 2;
                default: return 3;
            }
        } catch (ArithmeticException e) {
            return 0;
        }
    }
}
