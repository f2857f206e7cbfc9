package replay.driver;

import java.util.HashMap;

/** The step that resolves the classes in a constant pool. A compiler takes code that names any other for unreached. */
final class Pools {
    private static final int RESOLVED = 7;
    private static final int UNRESOLVED = 100;

    private final Vm vm;
    private final Memory memory;
    private final Metadata metadata;
    private final Writes writes;
    private final Classes classes;
    /** JDK 8 keeps a class or its name right in the slot. Later a slot has the indices of both. */
    private final boolean hasTable;

    Pools(Vm vm, Metadata metadata, Writes writes, Classes classes) {
        this.vm = vm;
        this.metadata = metadata;
        this.writes = writes;
        this.classes = classes;
        memory = vm.memory;
        hasTable = vm.has("ConstantPool::_resolved_klasses");
    }

    /** resolve CLASS AND_NO_OTHERS CLASS..., which puts each into the slots that have its name. */
    void resolve(Plan plan) throws Misfit {
        Class<?> holder = classes.getInstanceClass(plan.integer());
        boolean noOthers = plan.flag();
        long nameField = vm.offset("Klass::_name");
        HashMap<Long, Long> byName = new HashMap<>();
        while (plan.hasMore()) {
            long klass = classes.klassOrZero(plan.integer());
            if (klass != 0) {
                byName.put(memory.word(klass + nameField), klass);
            }
        }

        long pool = metadata.pool(holder);
        long tags = memory.word(pool + vm.offset("ConstantPool::_tags"));
        byte[] copy = metadata.bytes(tags + Metadata.NARROW_ELEMENTS, memory.s4(tags));
        for (int i = 1; i < copy.length; i++) {
            if (copy[i] != RESOLVED && copy[i] != UNRESOLVED) {
                continue;
            }
            long slot = metadata.slot(pool, i);
            long place = hasTable ? placeInTable(pool, memory.u2(slot)) : slot;
            long present = copy[i] == RESOLVED ? memory.word(place) : 0;
            long name = present != 0 ? memory.word(present + nameField)
                    : metadata.symbolAt(pool, hasTable ? memory.u2(slot + 2) : i);
            Long wanted = byName.get(name);
            if (present == 0 && wanted != null) {
                writes.number(place, Vm.WORD, wanted);
                writes.number(tags + Metadata.NARROW_ELEMENTS + i, 1, RESOLVED);
            } else if (present != 0 && wanted == null && noOthers && present != metadata.klass(holder)) {
                writes.number(tags + Metadata.NARROW_ELEMENTS + i, 1, UNRESOLVED);
                writes.number(place, Vm.WORD, hasTable ? 0 : name | 1);
            }
        }
    }

    private long placeInTable(long pool, int index) {
        long table = memory.word(pool + vm.offset("ConstantPool::_resolved_klasses"));
        Vm.expect(index < memory.s4(table), "a class constant");
        return table + Metadata.WIDE_ELEMENTS + (long) Vm.WORD * index;
    }
}
