package replay.driver;

import java.util.Arrays;

/** What the plan has made so far, by the numbers that it gave. Number 0 is never used. */
final class Table<T> {
    private Object[] items = new Object[256];

    void put(int id, T item) {
        if (id >= items.length) {
            items = Arrays.copyOf(items, 2 * id);
        }
        items[id] = item;
    }

    @SuppressWarnings("unchecked") // put takes nothing else
    T getOrNull(int id) {
        return id < items.length ? (T) items[id] : null;
    }

    T get(int id) throws Misfit {
        T item = getOrNull(id);
        if (item == null) {
            throw Misfit.DEPENDENT;
        }
        return item;
    }
}
