package replay.driver;

/** The steps that say how often a method ran, and what code it had. Both are copies of the donor's. */
final class Counters {
    private final Vm vm;
    private final Memory memory;
    private final Compiler compiler;
    private final Writes writes;
    private final Methods methods;
    private final long countersField;
    private final long codeField;
    private final long profileField;

    Counters(Vm vm, Compiler compiler, Writes writes, Methods methods) {
        this.vm = vm;
        this.compiler = compiler;
        this.writes = writes;
        this.methods = methods;
        memory = vm.memory;
        countersField = vm.offset("Method::_method_counters");
        codeField = vm.offset("Method::_code");
        profileField = vm.offset("Method::_method_data");
    }

    /** Returns how many bits of state a counter has below its count. */
    static int countShift(Vm vm) {
        return vm.constantOr("InvocationCounter::count_shift", 3);
    }

    /** Sets the count of one of the VM's counters. */
    static void setCount(Vm vm, long counter, long count) {
        int shift = countShift(vm);
        long limit = 1L << Integer.SIZE - 1 - shift; // what the VM says of a counter that has overflowed
        int stateBits = (1 << shift - 1) - 1;
        vm.memory.write(null, counter, 4, Math.min(count, limit) << shift | vm.memory.s4(counter) & stateBits);
    }

    /** counters METHOD INVOCATIONS BACKEDGES ALL_INVOCATIONS THROWS, which also takes any profile away. */
    void counts(Plan plan) throws Misfit {
        VmMethod method = methods.get(plan.integer());
        long original = memory.word(compiler.donor.address + countersField);
        Vm.expect(original != 0, "a method's counters");
        long copy = memory.duplicate(original, vm.size("MethodCounters"));
        setCount(vm, copy + vm.offset("MethodCounters::_invocation_counter"), plan.number());
        setCount(vm, copy + vm.offset("MethodCounters::_backedge_counter"), plan.number());
        long all = plan.number();
        if (vm.has("MethodCounters::_interpreter_invocation_count")) {
            memory.write(null, copy + vm.offset("MethodCounters::_interpreter_invocation_count"), 4, all);
        }
        memory.write(null, copy + vm.offset("MethodCounters::_interpreter_throwout_count"), 2, plan.number());
        writes.number(method.address + countersField, Vm.WORD, copy);
        writes.number(method.address + profileField, Vm.WORD, 0);
    }

    /** code METHOD LEVEL SIZE, where level 0 is no code. A compiler asks a callee's code for nothing else. */
    void code(Plan plan) throws Misfit {
        VmMethod method = methods.get(plan.integer());
        int level = plan.integer();
        if (method.codeSize > 0) { // a native method's code is only a wrapper
            writes.number(method.address + codeField, Vm.WORD, level == 0 ? 0 : header(method, level, plan.integer()));
        }
    }

    private long header(VmMethod method, int level, int size) {
        long copy = memory.duplicate(memory.word(compiler.donor.address + codeField), vm.size("nmethod"));
        memory.write(null, copy + vm.offset("nmethod::_method", "CompiledMethod::_method"), Vm.WORD, method.address);
        memory.write(null, copy + vm.offset("nmethod::_comp_level"), vm.sizeOfField("nmethod::_comp_level"), level);
        // The instructions run from the entry to the stubs.
        long stubs = copy + vm.offset("nmethod::_stub_offset");
        if (vm.has("nmethod::_verified_entry_point")) {
            long entry = copy + memory.s4(stubs) - size;
            memory.write(null, copy + vm.offset("nmethod::_verified_entry_point"), Vm.WORD, entry);
        } else {
            int start = memory.s4(copy + vm.offset("CodeBlob::_code_offset"));
            memory.write(null, stubs, 4, start + memory.u2(copy + vm.offset("nmethod::_verified_entry_offset")) + size);
        }
        return copy;
    }
}
