import javax.tools.ToolProvider;

/** Runs javac, and then runs out of memory. */
public class CompileAndDie {
    public static void main(String[] args) {
        if (ToolProvider.getSystemJavaCompiler().run(null, null, null, args) == 0) {
            System.out.println(new long[1 << 28].length);
        }
    }
}
