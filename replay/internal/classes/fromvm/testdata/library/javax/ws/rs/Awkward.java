package javax.ws.rs;

import java.util.concurrent.BlockingDeque;
import java.util.concurrent.LinkedBlockingDeque;

/** In a module whose name is like the JDK's. The test writes quotes and backslashes over the runs of Q. */
public class Awkward {
    static class Base {
        static final int INHERITED = Integer.getInteger("inherited");
    }

    static class Derived extends Base {}

    static class StepQQQQ {
        static final long READ = Long.getLong("read");
        static final long UNREAD = Long.getLong("unread");

        static long nextQQQQ(long x) {
            return x + READ;
        }
    }

    static class Namesake {
        static final long READ = Long.getLong("unread");

        static long same(long x) {
            return x;
        }
    }

    static long hotQQQQ(BlockingDeque<Long> queue, long x) {
        return StepQQQQ.nextQQQQ(Namesake.same(x)) + Derived.INHERITED + (queue.contains(null) ? 1 : 0);
    }

    public static void main(String[] args) {
        BlockingDeque<Long> queue = new LinkedBlockingDeque<>();
        for (int i = 0; i < 200_000; i++) {
            hotQQQQ(queue, i);
        }
    }
}
