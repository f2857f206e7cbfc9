package replay.driver;

/** Where things are in this JVM's profiles. What the JVM does not export is checked against an example. */
final class ProfileLayout {
    // The tags of records.
    static final int FREE = 0;
    static final int BIT = 1;
    static final int COUNTER = 2;
    static final int JUMP = 3;
    static final int TYPE_CHECK = 4;
    static final int VIRTUAL_CALL = 5;
    static final int RET = 6;
    static final int BRANCH = 7;
    static final int SWITCH = 8;
    static final int ARGUMENTS = 9;
    static final int CALL_WITH_TYPES = 10;
    static final int VIRTUAL_CALL_WITH_TYPES = 11;
    static final int PARAMETERS = 12;
    static final int SPECULATION = 13;

    // The parts of a record's header, which is one cell.
    static final int FLAGS = 1;
    static final int BCI = 2;
    static final int TRAP = 4;

    // The fields of the profile's own header.
    final long size;
    final long dataSize;
    final long data;
    final long decompiles;
    final long trapCounts;
    final long escapeFlags;
    final long invocations;
    final long backedges;

    /** How many receivers a record has room for, and the cell of the first after the record's header. */
    final int receiverRows;
    final int firstReceiver;

    private final Memory memory;
    private final int methodRows;
    private final int retRows;

    ProfileLayout(Vm vm, Compiler compiler, Metadata metadata) {
        memory = vm.memory;
        if (vm.has("MethodData::_size")) {
            size = vm.offset("MethodData::_size");
            dataSize = vm.offset("MethodData::_data_size");
            data = vm.offset("MethodData::_data[0]");
            String counters = "MethodData::" + (vm.has("MethodData::_nof_decompiles") ? "" : "_compiler_counters.");
            decompiles = vm.offset(counters + "_nof_decompiles");
            trapCounts = vm.offset(counters + "_trap_hist._array[0]");
            escapeFlags = vm.offset("MethodData::_eflags");
            invocations = vm.has("MethodData::_tenure_traps")
                    ? vm.offset("MethodData::_tenure_traps") - 16 : escapeFlags + 4 * Vm.WORD + 4;
        } else { // JDK 27 exports none of them
            size = 16;
            decompiles = 32;
            trapCounts = 48;
            escapeFlags = 80;
            invocations = 112;
            dataSize = 148;
            data = 160;
        }
        backedges = invocations + 4;
        receiverRows = smallFlag(vm, "TypeProfileWidth", 2);
        methodRows = smallFlag(vm, "MethodProfileWidth", 0);
        retRows = smallFlag(vm, "BciProfileWidth", 2);

        long example = compiler.emptyProfile(metadata.method(ProfileLayout.class, "example", "(Ljava/lang/Object;)I"));
        Vm.expect(example != 0 && memory.u1(example + data) == VIRTUAL_CALL, "a profile");
        // Builds of JDK 9 to 21 with JVMCI have a second count before the receivers.
        firstReceiver = memory.s4(example + dataSize) / Vm.WORD - 1 - 2 * receiverRows - 2 * methodRows;
        Vm.expect(firstReceiver == 1 || firstReceiver == 2, "the profile of a call");
        Vm.expect(memory.s4(example + size) > data + memory.s4(example + dataSize), "the size of a profile");
        checkCounter(vm, compiler, example + invocations, "Tier4MinInvocationThreshold");
        checkCounter(vm, compiler, example + backedges, "Tier4CompileThreshold");
    }

    static int example(Object receiver) {
        return receiver.hashCode();
    }

    private static int smallFlag(Vm vm, String name, int otherwise) {
        return vm.hasFlag(name) ? vm.smallFlag(name) : otherwise;
    }

    private void checkCounter(Vm vm, Compiler compiler, long counter, String threshold) {
        final int waiting = 1; // the state of a counter that nothing has touched
        int value = memory.s4(counter);
        int above = (value >>> Counters.countShift(vm)) - vm.smallFlag(threshold); // 1 in older releases
        Vm.expect(compiler.marksProfiled() ? above == 0 || above == 1 : value == waiting, "a profile's counters");
    }

    static boolean hasReceivers(int tag) {
        return tag == TYPE_CHECK || tag == VIRTUAL_CALL || tag == VIRTUAL_CALL_WITH_TYPES;
    }

    /** Returns the address of a cell after a record's header. */
    static long cell(long record, int index) {
        return record + Vm.WORD + (long) Vm.WORD * index;
    }

    /** Returns how many cells a record's tag alone gives it. */
    int fixedCells(int tag) {
        switch (tag) {
            case FREE: case BIT: case SWITCH: case ARGUMENTS: case PARAMETERS: return 0;
            case COUNTER: case CALL_WITH_TYPES: case SPECULATION: return 1;
            case JUMP: return 2;
            case BRANCH: return 3;
            case RET: return 1 + 3 * retRows;
            case TYPE_CHECK: return firstReceiver + 2 * receiverRows;
            case VIRTUAL_CALL: case VIRTUAL_CALL_WITH_TYPES: return firstReceiver + 2 * receiverRows + 2 * methodRows;
            default: throw new IllegalStateException("this JVM has profile records of the unknown kind " + tag);
        }
    }

    /** Reports whether a length, and that many cells, follow the fixed ones. */
    static boolean hasArray(int tag) {
        return tag >= SWITCH && tag <= PARAMETERS;
    }

    /** Returns the address of the record that follows one. */
    long next(long record) {
        int tag = memory.u1(record);
        long end = cell(record, fixedCells(tag));
        return hasArray(tag) ? end + Vm.WORD * (1 + memory.word(end)) : end;
    }
}
