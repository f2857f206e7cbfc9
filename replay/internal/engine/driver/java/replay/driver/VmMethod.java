package replay.driver;

/** One of this JVM's methods. */
final class VmMethod {
    final Class<?> holder;
    final String name;
    /** Where the VM keeps it. */
    final long address;
    /** Where its bytecode starts. */
    final long code;
    final int codeSize;
    /** Its number within its class. */
    final int slot;

    VmMethod(Class<?> holder, String name, long address, long code, int codeSize, int slot) {
        this.holder = holder;
        this.name = name;
        this.address = address;
        this.code = code;
        this.codeSize = codeSize;
        this.slot = slot;
    }

    @Override
    public String toString() {
        return holder.getName() + "::" + name;
    }
}
