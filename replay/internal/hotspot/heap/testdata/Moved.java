import java.lang.management.ManagementFactory;
import java.lang.reflect.Field;

/** Has the collector move strings of known text, and dies before anything loads them again. */
public class Moved {
    static final String[] KEPT = new String[500];
    static Object garbage;

    public static void main(String[] args) throws Exception {
        Field field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        sun.misc.Unsafe unsafe = (sun.misc.Unsafe) field.get(null);
        // The first cycles of a generational collector take the whole heap, and leave nothing stale.
        for (int i = 0; i < 5; i++) fillAndCollect();
        unsafe.putAddress(0, 0);
    }

    static void fillAndCollect() throws InterruptedException {
        long cycles = cycles();
        for (int i = 0; i < KEPT.length; i++) {
            KEPT[i] = new StringBuilder(i % 2 == 0 ? "parcel " : "\u5c0f\u5305 ").append(i).toString();
            garbage = new byte[20000];
        }
        while (cycles() == cycles) {
            for (int i = 0; i < 50; i++) garbage = new byte[20000];
            Thread.sleep(2);
        }
    }

    static long cycles() {
        long sum = 0;
        for (var bean : ManagementFactory.getGarbageCollectorMXBeans()) {
            if (!bean.getName().contains("Pauses")) sum += bean.getCollectionCount();
        }
        return sum;
    }
}
