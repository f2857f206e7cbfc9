import java.io.FileInputStream;
import java.io.IOException;

/** Reaches the classes that the flight recorder rewrites and generates. */
public class Recorded {
    static class Step extends jdk.jfr.Event {}

    static int hot(FileInputStream in, byte[] buffer) throws IOException {
        new Step().commit();
        return in.read(buffer);
    }

    public static void main(String[] args) throws IOException {
        FileInputStream in = new FileInputStream("/dev/zero");
        for (int i = 0; i < 400_000; i++) {
            hot(in, new byte[4]);
        }
    }
}
