package replay.driver;

import java.io.File;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.HashMap;

/** The tables in which this JVM describes itself: its fields, the sizes of its types, its constants and its flags. */
final class Vm {
    /** The size of a pointer. The driver is for 64-bit JVMs. */
    static final int WORD = 8;

    final int release;
    final Memory memory;

    private final HashMap<String, Long> offsets = new HashMap<>();
    private final HashMap<String, Long> addresses = new HashMap<>();
    private final HashMap<String, Long> typeNames = new HashMap<>();
    private final HashMap<String, Long> sizes = new HashMap<>();
    private final HashMap<String, Long> constants = new HashMap<>();
    private final HashMap<String, Long> flags = new HashMap<>();
    private final Method findNative;
    private char[] letters = new char[64];

    Vm() throws ReflectiveOperationException {
        String version = System.getProperty("java.specification.version");
        release = version.startsWith("1.") ? 8 : Integer.parseInt(version);
        memory = release == 8 ? new OldMemory() : new NewMemory(release);
        findNative = Jdk.open(ClassLoader.class, "findNative");
        System.load(library().getPath()); // it is loaded already, but its symbols cannot be looked up until now
        readFields();
        readRows("gHotSpotVMType", "TypeName", "Size", WORD, sizes);
        readRows("gHotSpotVMIntConstant", "Name", "Value", 4, constants);
        readRows("gHotSpotVMLongConstant", "Name", "Value", WORD, constants);
        readFlags();
    }

    private static File library() {
        for (String kind : new String[] {"server", "client"}) {
            File folder = new File(System.getProperty("sun.boot.library.path"), kind);
            File library = new File(folder, System.mapLibraryName("jvm"));
            if (library.exists()) {
                return library;
            }
        }
        throw new IllegalStateException("this JDK has no HotSpot library");
    }

    /** Reads an exported variable. */
    private long variable(String name) throws ReflectiveOperationException {
        Object[] arguments = {null, name};
        if (findNative.getParameterCount() > arguments.length) { // JDK 24 added the caller, and a name for warnings
            arguments = new Object[] {null, Vm.class, name, name};
        }
        long address = (Long) findNative.invoke(null, arguments);
        if (address == 0) {
            throw new IllegalStateException("this JVM does not export " + name);
        }
        return memory.word(address);
    }

    private void readFields() throws ReflectiveOperationException {
        String entry = "gHotSpotVMStructEntry";
        long type = variable(entry + "TypeNameOffset");
        long field = variable(entry + "FieldNameOffset");
        long typeName = variable(entry + "TypeStringOffset");
        long isStatic = variable(entry + "IsStaticOffset");
        long offset = variable(entry + "OffsetOffset");
        long address = variable(entry + "AddressOffset");
        long stride = variable(entry + "ArrayStride");
        for (long row = variable("gHotSpotVMStructs"); memory.word(row + type) != 0; row += stride) {
            String name = text(memory.word(row + type)) + "::" + text(memory.word(row + field));
            if (memory.s4(row + isStatic) != 0) {
                addresses.put(name, memory.word(row + address));
            } else {
                offsets.put(name, memory.word(row + offset));
                typeNames.put(name, memory.word(row + typeName));
            }
        }
    }

    private void readRows(String table, String keyColumn, String valueColumn, int size, HashMap<String, Long> into)
            throws ReflectiveOperationException {
        long key = variable(table + "Entry" + keyColumn + "Offset");
        long value = variable(table + "Entry" + valueColumn + "Offset");
        long stride = variable(table + "EntryArrayStride");
        for (long row = variable(table + "s"); memory.word(row + key) != 0; row += stride) {
            into.put(text(memory.word(row + key)), memory.read(null, row + value, size));
        }
    }

    private void readFlags() {
        String type = sizes.containsKey("JVMFlag") ? "JVMFlag" : "Flag";
        long name = offset(type + "::_name");
        long address = offset(type + "::_addr");
        long stride = size(type);
        for (long row = memory.word(address(type + "::flags")); memory.word(row + name) != 0; row += stride) {
            flags.put(text(memory.word(row + name)), memory.word(row + address));
        }
    }

    private String text(long address) {
        int length = 0;
        for (int letter = memory.u1(address); letter != 0; letter = memory.u1(address + length)) {
            if (length == letters.length) {
                letters = Arrays.copyOf(letters, 2 * length);
            }
            letters[length++] = (char) letter;
        }
        return new String(letters, 0, length);
    }

    private static long first(HashMap<String, Long> table, String... names) {
        for (String name : names) {
            Long value = table.get(name);
            if (value != null) {
                return value;
            }
        }
        throw new IllegalStateException("this JVM does not describe " + names[0]);
    }

    boolean has(String field) {
        return offsets.containsKey(field);
    }

    /** Returns the offset of a field, given the names that it has had. */
    long offset(String... names) {
        return first(offsets, names);
    }

    /** Returns the address of a static field, given the names that it has had. */
    long address(String... names) {
        return first(addresses, names);
    }

    boolean hasType(String type) {
        return sizes.containsKey(type);
    }

    long size(String type) {
        return first(sizes, type);
    }

    int sizeOfField(String field) {
        return (int) size(text(first(typeNames, field)));
    }

    int constant(String name) {
        return (int) first(constants, name);
    }

    int constantOr(String name, int otherwise) {
        return constants.containsKey(name) ? constant(name) : otherwise;
    }

    boolean hasFlag(String name) {
        return flags.containsKey(name);
    }

    long flagAddress(String name) {
        return first(flags, name);
    }

    boolean isOn(String flag) {
        return memory.u1(flagAddress(flag)) != 0;
    }

    /** Reads a flag of four or eight bytes that is known to hold a small number. */
    int smallFlag(String name) {
        long address = flagAddress(name);
        boolean isWide = address % WORD == 0 && memory.word(address) >>> Integer.SIZE == 0;
        return isWide ? (int) memory.word(address) : memory.s4(address);
    }

    void setFlag(String name, boolean on) {
        memory.write(null, flagAddress(name), 1, on ? 1 : 0);
    }

    /** Fails for an offset that the JVM does not export, and that turned out to be wrong. */
    static void expect(boolean holds, String what) {
        if (!holds) {
            throw new IllegalStateException("this JVM does not lay out " + what + " as the driver expects");
        }
    }
}
