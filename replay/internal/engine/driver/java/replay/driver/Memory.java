package replay.driver;

/**
 * The JDK's Unsafe, which JDK 9 moved. A null base makes the offset an address. Each read and write ends in one native
 * call, so none of them counts in a profile of the JDK's code.
 */
abstract class Memory {
    abstract long read(Object base, long offset, int size);

    abstract void write(Object base, long offset, int size, long value);

    abstract Object readReference(Object base, long offset);

    abstract void writeReference(Object base, long offset, Object value);

    abstract void copy(long from, Object base, long offset, long size);

    abstract long allocate(long size);

    abstract Object allocateInstance(Class<?> type) throws InstantiationException;

    /** Returns the object that has the methods of Unsafe. */
    abstract Object unsafe();

    final int u1(long address) {
        return (int) read(null, address, 1) & 0xff;
    }

    final int u2(long address) {
        return (int) read(null, address, 2) & 0xffff;
    }

    final int s4(long address) {
        return (int) read(null, address, 4);
    }

    /** Reads a pointer, or a cell of a profile. */
    final long word(long address) {
        return read(null, address, Vm.WORD);
    }

    /** Returns a copy of some of the VM's memory, which is never freed. */
    final long duplicate(long address, long size) {
        long copy = allocate(size);
        copy(address, null, copy, size);
        return copy;
    }
}
