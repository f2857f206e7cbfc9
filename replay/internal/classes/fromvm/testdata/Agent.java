import java.lang.instrument.ClassDefinition;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.ProtectionDomain;
import java.util.BitSet;

/** Changes one class of the application and one of the JDK, if it was started. */
public class Agent implements ClassFileTransformer {
    static Instrumentation instrumentation;

    public static void premain(String arguments, Instrumentation given) { instrumentation = given; }

    static void change(Path editions) throws Exception {
        if (instrumentation == null) return;
        instrumentation.redefineClasses(new ClassDefinition(Edited.class, Files.readAllBytes(editions.resolve("changed/Edited.class"))));
        instrumentation.addTransformer(new Agent(), true);
        instrumentation.retransformClasses(BitSet.class);
    }

    /** Edits one text, which the VM then appends to the constant pool. */
    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
        if (redefined != BitSet.class) return null;
        return new String(bytes, StandardCharsets.ISO_8859_1).replace("nbits < 0: ", "NBITS < 0: ").getBytes(StandardCharsets.ISO_8859_1);
    }
}
