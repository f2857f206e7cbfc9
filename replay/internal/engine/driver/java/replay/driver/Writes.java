package replay.driver;

import java.util.ArrayList;

/**
 * The changes to this JVM that hold only while it compiles. It could not go on running with them: classes pass for
 * initialised that are not, and methods have code that cannot be executed.
 */
final class Writes {
    private static final int REFERENCE = 0;

    private static final class Write {
        Object base;
        long offset;
        int size;
        long number;
        Object reference;
    }

    private final Memory memory;
    private final ArrayList<Write> list = new ArrayList<>();
    private Write[] frozen;

    Writes(Memory memory) {
        this.memory = memory;
    }

    void number(long address, int size, long value) {
        number(null, address, size, value);
    }

    void number(Object base, long offset, int size, long value) {
        add(base, offset, size).number = value;
    }

    void reference(Object base, long offset, Object value) {
        add(base, offset, REFERENCE).reference = value;
    }

    private Write add(Object base, long offset, int size) {
        Write write = new Write();
        write.base = base;
        write.offset = offset;
        write.size = size;
        list.add(write);
        return write;
    }

    /** Makes the changes that were listed since the last time. {@link #undo} takes them back. */
    void apply() {
        frozen = list.toArray(new Write[0]);
        list.clear();
        for (Write write : frozen) {
            swap(write);
        }
    }

    void undo() {
        for (int i = frozen.length - 1; i >= 0; i--) {
            swap(frozen[i]);
        }
    }

    private void swap(Write write) {
        if (write.size == REFERENCE) {
            Object was = memory.readReference(write.base, write.offset);
            memory.writeReference(write.base, write.offset, write.reference);
            write.reference = was;
        } else {
            long was = memory.read(write.base, write.offset, write.size);
            memory.write(write.base, write.offset, write.size, write.number);
            write.number = was;
        }
    }
}
