import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;

/**
 * For each class listed in DIR/names, copies the class path's or the JDK's original to
 * DIR/original, and makes the JVM verify the one in DIR/rebuilt. It prints only faults and a count.
 */
public class Judge extends ClassLoader {
    static final ClassLoader PLATFORM = getSystemClassLoader().getParent();
    final Path rebuilt;

    Judge(Path rebuilt) { this.rebuilt = rebuilt; }

    static byte[] original(String file) throws IOException {
        try (InputStream in = getSystemResourceAsStream(file)) {
            if (in == null) return null;
            ByteArrayOutputStream out = new ByteArrayOutputStream();
            byte[] buffer = new byte[1 << 14];
            for (int n; (n = in.read(buffer)) > 0; ) out.write(buffer, 0, n);
            return out.toByteArray();
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        String file = name.replace('.', '/') + ".class";
        if (PLATFORM.getResource(file) != null) return PLATFORM.loadClass(name);
        Class<?> loaded = findLoadedClass(name);
        if (loaded != null) return loaded;
        try {
            byte[] bytes = Files.exists(rebuilt.resolve(file)) ? Files.readAllBytes(rebuilt.resolve(file)) : original(file);
            if (bytes == null) throw new ClassNotFoundException(name);
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException e) {
            throw new ClassNotFoundException(name, e);
        }
    }

    public static void main(String[] args) throws Exception {
        Path dir = Paths.get(args[0]);
        Judge judge = new Judge(dir.resolve("rebuilt"));
        int verified = 0;
        for (String name : Files.readAllLines(dir.resolve("names"))) {
            byte[] bytes = original(name + ".class");
            if (bytes == null) continue; // made at run time
            Path copy = dir.resolve("original").resolve(name + ".class");
            Files.createDirectories(copy.getParent());
            Files.write(copy, bytes);
            try {
                Class<?> c = judge.loadClass(name.replace('/', '.'));
                if (c.getClassLoader() != judge) continue;
                c.getFields(); // which links the class
                verified++;
            } catch (LinkageError e) {
                System.out.println(name + ": " + e);
            }
        }
        System.out.println("verified " + verified);
    }
}
