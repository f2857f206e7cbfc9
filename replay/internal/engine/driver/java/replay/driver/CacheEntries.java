package replay.driver;

/** The entries of a constant pool cache. One kind served every instruction until JDK 21 and 22 split it. */
final class CacheEntries {
    /** The entry of a call. Its changes go to the list of writes. */
    interface Entry {
        int poolIndex();

        boolean isLinked();

        /** Reports whether it is linked, for an opcode, to a method. */
        boolean calls(int opcode, long method);

        /** Returns the place among the resolved references that the VM set aside for the call. */
        int appendixIndex();

        void unlink();

        void link(int opcode, long method);

        void describeCall(boolean hasAppendix, boolean hasOwnType);
    }

    private final Vm vm;
    private final Memory memory;
    private final Writes writes;
    private final long cacheField;

    CacheEntries(Vm vm, Writes writes) {
        this.vm = vm;
        this.writes = writes;
        memory = vm.memory;
        cacheField = vm.offset("ConstantPool::_cache");
    }

    long cache(long pool) {
        return memory.word(pool + cacheField);
    }

    /** Returns null if there is no such entry. */
    Entry ofCall(long pool, int index) {
        if (!vm.hasType("ResolvedMethodEntry")) {
            return common(pool, index);
        }
        long address = element(pool, "ConstantPoolCache::_resolved_method_entries", "ResolvedMethodEntry", index);
        return address == 0 ? null : new MethodEntry(address);
    }

    /** Returns null if there is no such entry. */
    Entry ofDynamicCall(long pool, int index) {
        if (!vm.hasType("ResolvedIndyEntry")) {
            return common(pool, index);
        }
        long address = element(pool, "ConstantPoolCache::_resolved_indy_entries", "ResolvedIndyEntry", index);
        return address == 0 ? null : new DynamicEntry(address);
    }

    private long element(long pool, String field, String type, int index) {
        long array = memory.word(cache(pool) + vm.offset(field));
        return array == 0 || index >= memory.s4(array) ? 0 : array + Metadata.WIDE_ELEMENTS + vm.size(type) * index;
    }

    private Entry common(long pool, int index) {
        long cache = cache(pool);
        if (index >= memory.s4(cache + vm.offset("ConstantPoolCache::_length"))) {
            return null;
        }
        return new CommonEntry(cache + vm.size("ConstantPoolCache") + vm.size("ConstantPoolCacheEntry") * index);
    }

    /** Four words: two opcodes above the pool index, the method, the appendix's index, and flags. */
    private final class CommonEntry implements Entry {
        private static final int OPCODE_SHIFT = 16;
        private static final long HAS_APPENDIX = 1 << 24;
        private static final long HAS_OWN_TYPE = 1 << 25;

        private final long indices;
        private final long method;
        private final long appendix;
        private final long flags;

        CommonEntry(long address) {
            indices = address;
            method = address + Vm.WORD;
            appendix = address + 2 * Vm.WORD;
            flags = address + 3 * Vm.WORD;
        }

        @Override
        public int poolIndex() {
            return (char) memory.word(indices);
        }

        @Override
        public boolean isLinked() {
            return memory.word(indices) >>> OPCODE_SHIFT != 0;
        }

        @Override
        public boolean calls(int opcode, long callee) {
            return memory.word(indices) >>> OPCODE_SHIFT == opcode && memory.word(method) == callee;
        }

        @Override
        public int appendixIndex() {
            return (int) memory.word(appendix);
        }

        @Override
        public void unlink() {
            link(0, 0);
        }

        @Override
        public void link(int opcode, long callee) {
            writes.number(indices, Vm.WORD, opcode << OPCODE_SHIFT | poolIndex());
            writes.number(method, Vm.WORD, callee);
        }

        @Override
        public void describeCall(boolean hasAppendix, boolean hasOwnType) {
            long others = memory.word(flags) & ~(HAS_APPENDIX | HAS_OWN_TYPE);
            writes.number(flags, Vm.WORD, others | (hasAppendix ? HAS_APPENDIX : 0) | (hasOwnType ? HAS_OWN_TYPE : 0));
        }
    }

    /** The JVM exports only where the pool index is. The other fields lie around it. */
    private final class MethodEntry implements Entry {
        private static final int HAS_APPENDIX = 1 << 3;
        private static final int HAS_OWN_TYPE = 1 << 4;

        private final long method;
        private final long appendix;
        private final long poolIndex;
        private final long flags;
        private final long opcodes;

        MethodEntry(long address) {
            method = address;
            appendix = address + Vm.WORD;
            poolIndex = address + vm.offset("ResolvedMethodEntry::_cpool_index");
            flags = poolIndex + 5;
            opcodes = poolIndex + 6;
        }

        @Override
        public int poolIndex() {
            return memory.u2(poolIndex);
        }

        @Override
        public boolean isLinked() {
            return memory.u2(opcodes) != 0;
        }

        @Override
        public boolean calls(int opcode, long callee) {
            return memory.u1(opcodes) == opcode && memory.word(method) == callee;
        }

        @Override
        public int appendixIndex() {
            return memory.u2(appendix);
        }

        @Override
        public void unlink() {
            link(0, 0);
            describeCall(false, false);
        }

        @Override
        public void link(int opcode, long callee) {
            writes.number(opcodes, 1, opcode);
            writes.number(opcodes + 1, 1, 0);
            writes.number(method, Vm.WORD, callee);
        }

        @Override
        public void describeCall(boolean hasAppendix, boolean hasOwnType) {
            int others = memory.u1(flags) & ~(HAS_APPENDIX | HAS_OWN_TYPE);
            writes.number(flags, 1, others | (hasAppendix ? HAS_APPENDIX : 0) | (hasOwnType ? HAS_OWN_TYPE : 0));
        }
    }

    /** An invokedynamic always has its own type. */
    private final class DynamicEntry implements Entry {
        private static final int HAS_APPENDIX = 1 << 1;

        private final long method;
        private final long poolIndex;
        private final long flags;

        DynamicEntry(long address) {
            method = address;
            poolIndex = address + vm.offset("ResolvedIndyEntry::_cpool_index");
            flags = poolIndex + 5;
            Vm.expect(poolIndex == address + Vm.WORD + 2, "an invokedynamic");
        }

        @Override
        public int poolIndex() {
            return memory.u2(poolIndex);
        }

        @Override
        public boolean isLinked() {
            return memory.word(method) != 0;
        }

        @Override
        public boolean calls(int opcode, long callee) {
            return memory.word(method) == callee;
        }

        @Override
        public int appendixIndex() {
            return memory.u2(poolIndex - 2);
        }

        @Override
        public void unlink() {
            link(0, 0);
            describeCall(false, false);
        }

        @Override
        public void link(int opcode, long callee) {
            writes.number(method, Vm.WORD, callee);
        }

        @Override
        public void describeCall(boolean hasAppendix, boolean hasOwnType) {
            writes.number(flags, 1, hasAppendix ? HAS_APPENDIX : 0);
        }
    }
}
