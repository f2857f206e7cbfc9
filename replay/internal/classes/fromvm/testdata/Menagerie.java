import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.BitSet;
import java.util.function.IntSupplier;
import java.util.function.IntUnaryOperator;

/** Makes one hot method inline every awkward kind of class. The argument is the folder of the other editions. */
public class Menagerie {
    private int secret = 3;

    sealed interface Shape permits Dot, Line {
        int size();

        default int twice() { return 2 * size(); }
    }

    record Dot(int size, String label) implements Shape {}

    record Line() implements Shape {
        public int size() { return 9; }
    }

    class Inner {
        int peek() { return secret; }
    }

    /** Only the verifier needs the two classes in this method. */
    static Carrier rarely() { return new Cargo(); }

    static class Carrier {}

    static class Cargo extends Carrier {}

    static class Base {
        int weigh() { return 1; }
    }

    static class Middle extends Base {}

    /** The hot method never meets it, but it keeps Base.weigh from being the only one. */
    static class Overrider extends Middle {
        int weigh() { return 2; }
    }

    interface Counter {
        int count();
    }

    static class Used implements Counter {
        public int count() { return 4; }
    }

    /** The hot method never meets it, but it keeps Used from being the only implementor. */
    static class SecondImplementor implements Counter {
        public int count() { return 5; }
    }

    /** The VM adds members to an event as it loads it. */
    static class Tick extends jdk.jfr.Event implements IntSupplier {
        public int getAsInt() { return 6; }
    }

    /** Takes its place for a JVM that was built without the flight recorder. */
    static class Tock implements IntSupplier {
        public int getAsInt() { return 6; }
    }

    /** Defined again as a hidden class of this nest, which no call site leads to. */
    static class Template implements IntSupplier {
        public int getAsInt() { return hoard(); }
    }

    private static int hoard() { return 7; }

    static class Loader extends ClassLoader {
        Loader() { super(Menagerie.class.getClassLoader()); }

        Object make(Path file) throws Exception {
            byte[] bytes = Files.readAllBytes(file);
            return defineClass(null, bytes, 0, bytes.length).getConstructor().newInstance();
        }
    }

    Shape shape = new Dot(1, "dot");
    Inner inner = new Inner();
    Base base = new Base();
    Counter counter = new Used();
    IntSupplier tick = Boolean.getBoolean("tock") ? new Tock() : new Tick();
    Edited edited = new Edited.Concrete();
    BitSet bits = new BitSet();
    IntUnaryOperator lambda = n -> n + secret;
    IntSupplier hidden, plugin, proxy;

    int hot(int n) {
        return shape.twice() + inner.peek() + base.weigh() + counter.count() + tick.getAsInt() + edited.edition() + bits.size()
                + lambda.applyAsInt(n) + hidden.getAsInt() + plugin.getAsInt() + proxy.hashCode();
    }

    public static void main(String[] args) throws Exception {
        Path editions = Path.of(args[0]);
        Menagerie m = new Menagerie();
        Object[] keep = {new Line(), new Overrider(), new SecondImplementor(), Class.forName("Bystander"), null, null};

        // The twin that the hot method uses is neither the first nor the last of its name.
        keep[4] = new Loader().make(editions.resolve("first/Plugin.class"));
        m.plugin = (IntSupplier) new Loader().make(editions.resolve("twin/Plugin.class"));
        keep[5] = new Loader().make(editions.resolve("first/Plugin.class"));

        try (InputStream in = Menagerie.class.getResourceAsStream("Menagerie$Template.class")) {
            Class<?> c = MethodHandles.lookup().defineHiddenClass(in.readAllBytes(), true, MethodHandles.Lookup.ClassOption.NESTMATE).lookupClass();
            m.hidden = (IntSupplier) c.getDeclaredConstructor().newInstance();
        }
        m.proxy = (IntSupplier) Proxy.newProxyInstance(Menagerie.class.getClassLoader(), new Class<?>[] {IntSupplier.class}, (p, method, a) -> 8);
        Agent.change(editions);

        int sum = 0;
        for (int n = 0; n < 1_000_000; n++) sum += m.hot(n);
        System.out.println(sum + keep.length);
    }
}

/** Loaded, but of no use to the hot method or to the verifier. */
class Bystander {}
