package app;

import jdk.incubator.vector.IntVector;
import jdk.internal.misc.VM;

/** Uses a module that is not resolved by default, and a package that is not exported. */
public class Main {
    static int hot(int n) { return n < 0 || VM.isBooted() ? IntVector.SPECIES_64.length() : n; }

    public static void main(String[] args) {
        int sum = 0;
        for (int n = 0; n < 1_000_000; n++) sum += hot(n);
        System.out.println(sum);
    }
}
