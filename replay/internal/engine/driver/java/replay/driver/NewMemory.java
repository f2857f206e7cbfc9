package replay.driver;

import jdk.internal.misc.Unsafe;

/** Memory from JDK 9 on. */
@SuppressWarnings("removal") // JDK 11 has only the old names
final class NewMemory extends Memory {
    private final Unsafe unsafe;
    private final boolean renamed;

    NewMemory(int release) {
        unsafe = Unsafe.getUnsafe();
        renamed = release >= 12;
    }

    @Override
    long read(Object base, long offset, int size) {
        switch (size) {
            case 1: return unsafe.getByte(base, offset);
            case 2: return unsafe.getShort(base, offset);
            case 4: return unsafe.getInt(base, offset);
            default: return unsafe.getLong(base, offset);
        }
    }

    @Override
    void write(Object base, long offset, int size, long value) {
        switch (size) {
            case 1: unsafe.putByte(base, offset, (byte) value); break;
            case 2: unsafe.putShort(base, offset, (short) value); break;
            case 4: unsafe.putInt(base, offset, (int) value); break;
            default: unsafe.putLong(base, offset, value); break;
        }
    }

    @Override
    Object readReference(Object base, long offset) {
        return renamed ? unsafe.getReference(base, offset) : unsafe.getObject(base, offset);
    }

    /** Reads a reference that lies outside the heap, where the VM compresses none. */
    Object readUncompressed(long address) {
        return unsafe.getUncompressedObject(address);
    }

    @Override
    void writeReference(Object base, long offset, Object value) {
        if (renamed) {
            unsafe.putReference(base, offset, value);
        } else {
            unsafe.putObject(base, offset, value);
        }
    }

    @Override
    void copy(long from, Object base, long offset, long size) {
        unsafe.copyMemory(null, from, base, offset, size);
    }

    @Override
    long allocate(long size) {
        return unsafe.allocateMemory(size);
    }

    @Override
    Object allocateInstance(Class<?> type) throws InstantiationException {
        return unsafe.allocateInstance(type);
    }

    @Override
    Object unsafe() {
        return unsafe;
    }
}
