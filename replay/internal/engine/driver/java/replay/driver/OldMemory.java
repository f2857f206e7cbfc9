package replay.driver;

import sun.misc.Unsafe;

/** Memory on JDK 8. */
final class OldMemory extends Memory {
    private final Unsafe unsafe;

    OldMemory() {
        unsafe = Unsafe.getUnsafe();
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
        return unsafe.getObject(base, offset);
    }

    @Override
    void writeReference(Object base, long offset, Object value) {
        unsafe.putObject(base, offset, value);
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
