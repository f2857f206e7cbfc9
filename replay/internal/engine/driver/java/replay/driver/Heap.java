package replay.driver;

import java.lang.reflect.Array;

/** The steps that make objects and fill their fields. No constructor runs. */
final class Heap {
    private final Memory memory;
    private final Metadata metadata;
    private final Jdk jdk;
    private final Writes writes;
    private final Classes classes;
    private final Methods methods;
    private final Table<Object> objects = new Table<>();
    /** Those of the objects that nothing else in this JVM uses, and that may therefore be changed. */
    private final Table<Object> blanks = new Table<>();

    Heap(Vm vm, Metadata metadata, Jdk jdk, Writes writes, Classes classes, Methods methods) {
        memory = vm.memory;
        this.metadata = metadata;
        this.jdk = jdk;
        this.writes = writes;
        this.classes = classes;
        this.methods = methods;
    }

    /** Returns null for 0. */
    Object get(int id) throws Misfit {
        return id == 0 ? null : objects.get(id);
    }

    private void putBlank(int id, Object object) {
        objects.put(id, object);
        blanks.put(id, object);
    }

    /** new ID CLASS */
    void instance(Plan plan) throws Misfit {
        int id = plan.integer();
        Class<?> type = classes.getInstanceClass(plan.integer());
        if (type == Class.class || type == String.class || !metadata.isLinked(type)) {
            throw new Misfit("a blank " + type.getName() + " cannot be made");
        }
        int state = metadata.feignInitialized(type);
        try {
            putBlank(id, memory.allocateInstance(type));
        } catch (InstantiationException e) {
            throw new Misfit(type.getName() + " has no instances");
        } finally {
            metadata.setState(type, state);
        }
    }

    /** new-array ID CLASS LENGTH */
    void array(Plan plan) throws Misfit {
        int id = plan.integer();
        Class<?> type = classes.get(plan.integer());
        int length = plan.integer();
        try {
            putBlank(id, Array.newInstance(type.getComponentType(), length));
        } catch (OutOfMemoryError e) {
            throw new Misfit("the heap has no room for an array of " + length + " elements");
        }
    }

    /** string ID IS_INTERNED IS_HASHED TEXT */
    void string(Plan plan) {
        int id = plan.integer();
        boolean interned = plan.flag();
        boolean hashed = plan.flag();
        String text = interned ? plan.word().intern() : plan.word();
        if (hashed) {
            text.hashCode(); // which the string keeps
        }
        objects.put(id, text);
    }

    /** mirror ID CLASS IS_OF_COMPONENT, where class 0 is void. */
    void mirror(Plan plan) throws Misfit {
        int id = plan.integer();
        int classId = plan.integer();
        Class<?> type = classId == 0 ? void.class : classes.get(classId);
        objects.put(id, plan.flag() ? type.getComponentType() : type);
    }

    /** own ID CLASS NAME DESCRIPTOR: takes the object that one of this JVM's static fields holds. */
    void own(Plan plan) throws Misfit {
        int id = plan.integer();
        Class<?> holder = classes.getInstanceClass(plan.integer());
        VmField field = find(holder, plan, true);
        if (sizeOf(field.descriptor) != 0) {
            throw new Misfit("a field of type " + field.descriptor + " holds no object");
        }
        objects.put(id, memory.readReference(holder, field.offset));
    }

    /** target OBJECT METHOD */
    void target(Plan plan) throws ReflectiveOperationException, Misfit {
        int id = plan.integer();
        Object member = blanks.get(id);
        // The compiler would crash on a MemberName with no method, so the object goes if that fails.
        putBlank(id, null);
        VmMethod target = methods.get(plan.integer());
        if (member.getClass() != jdk.memberName || !metadata.isLinked(target.holder)) {
            throw new Misfit("nothing can stand for " + target);
        }
        jdk.setTarget(member, target);
        putBlank(id, member);
    }

    /** field OBJECT CLASS NAME DESCRIPTOR VALUE */
    void field(Plan plan) throws Misfit {
        Object object = blanks.get(plan.integer());
        Class<?> holder = classes.getInstanceClass(plan.integer());
        VmField field = find(holder, plan, false);
        if (!holder.isInstance(object)) {
            throw new Misfit("a " + object.getClass().getName() + " has no fields of " + holder.getName());
        }
        int size = sizeOf(field.descriptor);
        if (size == 0) {
            memory.writeReference(object, field.offset, reference(plan, field.descriptor));
        } else {
            memory.write(object, field.offset, size, plan.number());
        }
    }

    /** static CLASS NAME DESCRIPTOR VALUE */
    void staticField(Plan plan) throws Misfit {
        Class<?> holder = classes.getInstanceClass(plan.integer());
        VmField field = find(holder, plan, true);
        int size = sizeOf(field.descriptor);
        if (size == 0) {
            writes.reference(holder, field.offset, reference(plan, field.descriptor));
        } else {
            writes.number(holder, field.offset, size, plan.number());
        }
    }

    private VmField find(Class<?> holder, Plan plan, boolean isStatic) throws Misfit {
        String name = plan.word();
        VmField field = metadata.field(holder, name);
        if (field == null || field.isStatic != isStatic || !field.descriptor.equals(plan.word())) {
            throw new Misfit("there is no such field as " + holder.getName() + "." + name);
        }
        return field;
    }

    /** element ARRAY INDEX VALUE */
    void element(Plan plan) throws Misfit {
        Object array = blanks.get(plan.integer());
        int index = plan.integer();
        long value = plan.number();
        try {
            Array.set(array, index, array instanceof Object[] ? get((int) value) : box(componentOf(array), value));
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new Misfit("element " + index + " does not fit a " + array.getClass().getName());
        }
    }

    private static char componentOf(Object array) {
        return array.getClass().getName().charAt(1);
    }

    /** Reads a value of a type, and boxes it if it is a number. */
    Object value(String descriptor, Plan plan) throws Misfit {
        return sizeOf(descriptor) == 0 ? reference(plan, descriptor) : box(descriptor.charAt(0), plan.number());
    }

    private static Object box(char type, long bits) {
        switch (type) {
            case 'Z': return bits != 0;
            case 'B': return (byte) bits;
            case 'C': return (char) bits;
            case 'S': return (short) bits;
            case 'I': return (int) bits;
            case 'F': return Float.intBitsToFloat((int) bits);
            case 'D': return Double.longBitsToDouble(bits);
            default: return bits;
        }
    }

    /** Returns the size of a primitive type, and 0 for a reference. */
    private static int sizeOf(String descriptor) {
        switch (descriptor.charAt(0)) {
            case 'Z': case 'B': return 1;
            case 'C': case 'S': return 2;
            case 'I': case 'F': return 4;
            case 'J': case 'D': return 8;
            default: return 0;
        }
    }

    private Object reference(Plan plan, String descriptor) throws Misfit {
        Object value = get(plan.integer());
        if (value != null && !isAssignable(value.getClass(), descriptor.replace('/', '.'))) {
            throw new Misfit("a field of type " + descriptor + " cannot hold a " + value.getClass().getName());
        }
        return value;
    }

    /** Goes by names, since loading the declared type would tell the compiler something new. */
    private static boolean isAssignable(Class<?> type, String descriptor) {
        if (descriptor.charAt(0) != '[') {
            return hasSupertype(type, descriptor.substring(1, descriptor.length() - 1));
        }
        if (!type.isArray() || type.getComponentType().isPrimitive() || descriptor.length() == 2) {
            return type.getName().equals(descriptor);
        }
        return isAssignable(type.getComponentType(), descriptor.substring(1));
    }

    private static boolean hasSupertype(Class<?> type, String name) {
        if (name.equals("java.lang.Object") || type.getName().equals(name)) {
            return true;
        }
        for (Class<?> implemented : type.getInterfaces()) {
            if (hasSupertype(implemented, name)) {
                return true;
            }
        }
        return type.getSuperclass() != null && hasSupertype(type.getSuperclass(), name);
    }
}
