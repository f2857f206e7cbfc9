package replay.driver;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.HashMap;

/**
 * Finds methods and fields in the VM's own classes. Reflection would load every class that their signatures name, and
 * hides some fields.
 */
final class Metadata {
    /** Where the elements start in one of the VM's arrays: of bytes or shorts, and of anything wider. */
    static final int NARROW_ELEMENTS = 4;
    static final int WIDE_ELEMENTS = 8;

    private final Vm vm;
    private final Memory memory;
    private final long klassInMirror;
    private final long state;
    private final long constMethod;
    private final long poolSlots;
    private final long symbolLength;
    private final long symbolBody;
    private final long byteElements;
    private final HashMap<Class<?>, HashMap<String, VmField>> fields = new HashMap<>();

    Metadata(Vm vm) throws ReflectiveOperationException {
        this.vm = vm;
        memory = vm.memory;
        klassInMirror = memory.s4(vm.address("java_lang_Class::_klass_offset"));
        state = vm.offset("InstanceKlass::_init_state");
        constMethod = vm.offset("Method::_constMethod");
        poolSlots = vm.size("ConstantPool");
        symbolLength = vm.offset("Symbol::_length");
        symbolBody = vm.offset("Symbol::_body", "Symbol::_body[0]");
        byteElements = arrayConstant("BYTE_BASE_OFFSET");
    }

    /** Returns one of Unsafe's constants about arrays, some of which JDK 25 widened. */
    long arrayConstant(String name) throws ReflectiveOperationException {
        return memory.unsafe().getClass().getField("ARRAY_" + name).getLong(null);
    }

    long klass(Class<?> type) {
        return memory.read(type, klassInMirror, Vm.WORD);
    }

    long pool(Class<?> type) {
        return memory.word(klass(type) + vm.offset("InstanceKlass::_constants"));
    }

    long stateAddress(Class<?> type) {
        return klass(type) + state;
    }

    /** Returns the VM's number for a state such as "linked". */
    int state(String name) {
        return vm.constant("InstanceKlass::" + name);
    }

    boolean isLinked(Class<?> type) {
        return memory.u1(stateAddress(type)) >= state("linked");
    }

    /**
     * Makes a class pass for initialised, around a call that would otherwise run its initialiser. It returns the true
     * state, for {@link #setState}.
     */
    int feignInitialized(Class<?> type) {
        int was = memory.u1(stateAddress(type));
        setState(type, state("fully_initialized"));
        return was;
    }

    void setState(Class<?> type, int value) {
        memory.write(null, stateAddress(type), 1, value);
    }

    /** Returns the address of a slot of a constant pool. */
    long slot(long pool, int index) {
        return pool + poolSlots + (long) Vm.WORD * index;
    }

    long symbolAt(long pool, int index) {
        return memory.word(slot(pool, index)) & ~1L;
    }

    byte[] bytes(long address, int length) {
        byte[] copy = new byte[length];
        memory.copy(address, copy, byteElements, length);
        return copy;
    }

    /** Returns the text in a slot of a constant pool that holds a name or a string. */
    String textAt(long pool, int index) {
        return text(symbolAt(pool, index));
    }

    private String text(long symbol) {
        int length = memory.u2(symbol + symbolLength);
        byte[] counted = new byte[2 + length];
        counted[0] = (byte) (length >> 8);
        counted[1] = (byte) length;
        memory.copy(symbol + symbolBody, counted, byteElements + 2, length);
        try {
            return new DataInputStream(new ByteArrayInputStream(counted)).readUTF();
        } catch (IOException e) {
            return ""; // an unverified class can have a name that is no text, and no plan can spell that
        }
    }

    /** Compares lengths first, since a class can have thousands of methods. */
    private boolean says(long symbol, String text, boolean isAscii) {
        int length = memory.u2(symbol + symbolLength);
        return (length == text.length() || !isAscii) && text(symbol).equals(text);
    }

    private static boolean isAscii(String text) {
        for (char unit : text.toCharArray()) {
            if (unit == 0 || unit > 0x7f) {
                return false;
            }
        }
        return true;
    }

    /** Returns the method that a class declares, or null. */
    VmMethod method(Class<?> holder, String name, String descriptor) {
        long pool = pool(holder);
        long methods = memory.word(klass(holder) + vm.offset("InstanceKlass::_methods"));
        long nameIndex = vm.offset("ConstMethod::_name_index");
        long descriptorIndex = vm.offset("ConstMethod::_signature_index");
        boolean isAscii = isAscii(name) && isAscii(descriptor);
        for (int i = memory.s4(methods) - 1; i >= 0; i--) {
            long address = memory.word(methods + WIDE_ELEMENTS + (long) Vm.WORD * i);
            long fixed = memory.word(address + constMethod);
            if (says(symbolAt(pool, memory.u2(fixed + nameIndex)), name, isAscii)
                    && says(symbolAt(pool, memory.u2(fixed + descriptorIndex)), descriptor, isAscii)) {
                return methodAt(holder, name, address);
            }
        }
        return null;
    }

    VmMethod methodAt(Class<?> holder, String name, long address) {
        long fixed = memory.word(address + constMethod);
        int codeSize = memory.u2(fixed + vm.offset("ConstMethod::_code_size"));
        int slot = memory.u2(fixed + vm.offset("ConstMethod::_method_idnum"));
        return new VmMethod(holder, name, address, fixed + vm.size("ConstMethod"), codeSize, slot);
    }

    /** Returns a reflection object with only what the VM reads of one. It can stand for an initialiser too. */
    Method reflect(VmMethod method) {
        try {
            Object blank = memory.allocateInstance(Method.class);
            memory.writeReference(blank, field(Method.class, "clazz").offset, method.holder);
            memory.write(blank, field(Method.class, "slot").offset, 4, method.slot);
            return (Method) blank;
        } catch (InstantiationException e) {
            throw new AssertionError(e);
        }
    }

    /** Returns the field that a class declares, or null. The VM's hidden fields are not among them. */
    VmField field(Class<?> holder, String name) {
        HashMap<String, VmField> declared = fields.get(holder);
        if (declared == null) {
            declared = new HashMap<>();
            if (vm.has("InstanceKlass::_fieldinfo_stream")) {
                readFieldStream(holder, declared);
            } else {
                readFieldRows(holder, declared);
            }
            fields.put(holder, declared);
        }
        return declared.get(name);
    }

    private void addField(HashMap<String, VmField> to, long pool, int name, int descriptor, int access, long offset) {
        VmField field = new VmField(textAt(pool, descriptor), Modifier.isStatic(access), offset);
        to.put(textAt(pool, name), field);
    }

    /** Before JDK 21 a field is six shorts: access, name, descriptor, constant, and the two halves of its offset. */
    private void readFieldRows(Class<?> holder, HashMap<String, VmField> into) {
        final int rowSize = 12;
        final int offsetTagBits = 2;
        long pool = pool(holder);
        long row = memory.word(klass(holder) + vm.offset("InstanceKlass::_fields")) + NARROW_ELEMENTS;
        for (int n = memory.u2(klass(holder) + vm.offset("InstanceKlass::_java_fields_count")); n > 0; n--) {
            long offset = ((long) memory.u2(row + 10) << 16 | memory.u2(row + 8)) >> offsetTagBits;
            addField(into, pool, memory.u2(row + 2), memory.u2(row + 4), memory.u2(row), offset);
            row += rowSize;
        }
    }

    private void readFieldStream(Class<?> holder, HashMap<String, VmField> into) {
        int optional = 0; // the flags that each add one number to a field
        for (String flag : new String[] {"initialized", "generic", "contended"}) {
            optional |= 1 << vm.constant("FieldInfo::FieldFlags::_ff_" + flag);
        }
        long pool = pool(holder);
        long stream = memory.word(klass(holder) + vm.offset("InstanceKlass::_fieldinfo_stream"));
        Numbers numbers = new Numbers(stream + NARROW_ELEMENTS);
        int declared = numbers.next();
        numbers.next(); // how many hidden fields follow them
        for (; declared > 0; declared--) {
            int name = numbers.next();
            int descriptor = numbers.next();
            int offset = numbers.next();
            addField(into, pool, name, descriptor, numbers.next(), offset);
            for (int extra = Integer.bitCount(numbers.next() & optional); extra > 0; extra--) {
                numbers.next();
            }
        }
    }

    /** Numbers of one to five bytes. No byte is zero, and one of the highest 64 values says that another follows. */
    private final class Numbers {
        private static final int FIRST_CONTINUED = 192;
        private static final int DIGIT_BITS = 6;
        private static final int LONGEST = 5;

        private long position;

        Numbers(long position) {
            this.position = position;
        }

        int next() {
            int value = 0;
            for (int i = 0; i < LONGEST; i++) {
                int digit = memory.u1(position++);
                value += digit - 1 << DIGIT_BITS * i;
                if (digit < FIRST_CONTINUED) {
                    break;
                }
            }
            return value;
        }
    }
}
