/** Has methods whose names a shell or CompileCommand could mangle. */
public class Awkward {
    static class Inner {}

    public static void main(String[] args) {
        Runnable lambda = () -> new Inner();
        lambda.run();
    }
}
