import java.io.File;
import java.lang.invoke.CallSite;
import java.lang.invoke.LambdaMetafactory;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.util.function.IntUnaryOperator;

/**
 * Leaves a file in the folder MARKS whenever its initializer, its bootstrap method or its dynamic
 * constant runs. Java cannot spell the last two, so the test edits them into the first two lambdas.
 */
public class Snare {
    static { mark("initializer"); }

    static void mark(String name) {
        try {
            new File("MARKS", name).createNewFile();
        } catch (java.io.IOException e) {
            throw new AssertionError(e);
        }
    }

    public static CallSite metafactory(MethodHandles.Lookup lookup, String name, MethodType site,
            MethodType erased, MethodHandle target, MethodType exact) throws Exception {
        mark("bootstrap");
        return LambdaMetafactory.metafactory(lookup, name, site, erased, target, exact);
    }

    public static MethodType constant(MethodHandles.Lookup lookup, String name, Class<?> type) {
        mark("constant");
        return MethodType.methodType(int.class, int.class);
    }

    static int hot(int x) {
        IntUnaryOperator first = y -> y + 1, second = y -> y * 3, third = y -> y ^ 5;
        return first.applyAsInt(x) + second.applyAsInt(x) + third.applyAsInt(x);
    }

    public static void main(String[] args) {
        for (int i = 0; i < 1_000_000; i++) hot(i);
    }
}
