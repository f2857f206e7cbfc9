package replay.driver;

/** One of a class's fields. */
final class VmField {
    final String descriptor;
    final boolean isStatic;
    /** From the start of an instance or, for a static field, of the class's mirror. */
    final long offset;

    VmField(String descriptor, boolean isStatic, long offset) {
        this.descriptor = descriptor;
        this.isStatic = isStatic;
        this.offset = offset;
    }
}
