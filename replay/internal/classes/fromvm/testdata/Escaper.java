import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.function.IntSupplier;

/** Inlines a class named ../../x, which a JVM accepts when it does not verify. */
public class Escaper extends ClassLoader {
    static int hot(IntSupplier supplier) { return supplier.getAsInt() + 1; }

    public static void main(String[] args) throws Exception {
        IntSupplier supplier;
        try (InputStream in = Escaper.class.getResourceAsStream("Renamed.class")) {
            byte[] bytes = new String(in.readAllBytes(), StandardCharsets.ISO_8859_1).replace("Renamed", "../../x").getBytes(StandardCharsets.ISO_8859_1);
            var constructor = new Escaper().defineClass(null, bytes, 0, bytes.length).getDeclaredConstructor();
            constructor.setAccessible(true);
            supplier = (IntSupplier) constructor.newInstance();
        }
        int sum = 0;
        for (int n = 0; n < 1_000_000; n++) sum += hot(supplier);
        System.out.println(sum);
    }
}

class Renamed implements IntSupplier {
    public int getAsInt() { return 1; }
}
