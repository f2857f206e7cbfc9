package replay.driver;

import java.lang.reflect.Constructor;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;

/** The private services of the JDK that the driver needs. The plan's options open their packages. */
final class Jdk {
    // The parts of a MemberName's flags.
    private static final int IS_METHOD = 1 << 16;
    private static final int IS_FIELD = 1 << 18;
    private static final int KIND_SHIFT = 24;
    private static final int GET_FIELD = 1;
    private static final int INVOKE_VIRTUAL = 5;
    private static final int INVOKE_STATIC = 6;

    // How a hidden class is defined.
    private static final int NESTMATE = 1;
    private static final int HIDDEN = 2;
    private static final int STRONG = 4;
    private static final int TRUSTED_ANNOTATIONS = 8;

    final Class<?> memberName = Class.forName("java.lang.invoke.MemberName");

    private final Vm vm;
    private final Memory memory;
    private final Metadata metadata;
    private final Method resolve;
    private final Method initMember;
    private final Method define;
    private final Method defineHidden;
    private Method getModule;
    private Method export;
    private Method getNestHost;

    Jdk(Vm vm, Metadata metadata) throws ReflectiveOperationException {
        this.vm = vm;
        this.metadata = metadata;
        memory = vm.memory;
        Class<?> natives = Class.forName("java.lang.invoke.MethodHandleNatives");
        resolve = open(natives, "resolve");
        initMember = open(natives, "init");
        define = open(memory.unsafe().getClass(), "defineClass");
        defineHidden = vm.release >= 15
                ? open(ClassLoader.class, "defineClass0") : open(memory.unsafe().getClass(), "defineAnonymousClass");
        if (vm.release >= 9) {
            getModule = Class.class.getDeclaredMethod("getModule");
            export = open(getModule.getReturnType(), "addExportsToAllUnnamed0");
        }
        if (vm.release >= 11) {
            getNestHost = open(Class.class, "getNestHost0");
        }
    }

    /** Returns the method of a name that has the most parameters, since they differ between releases. */
    static Method open(Class<?> type, String name) throws NoSuchMethodException {
        Method found = null;
        for (Method method : type.getDeclaredMethods()) {
            if (method.getName().equals(name)
                    && (found == null || method.getParameterCount() > found.getParameterCount())) {
                found = method;
            }
        }
        if (found == null) {
            throw new NoSuchMethodException(type.getName() + "." + name);
        }
        found.setAccessible(true);
        return found;
    }

    /** Returns a loader of the kind that reflection makes for each accessor. */
    ClassLoader reflectionLoader(ClassLoader parent) throws ReflectiveOperationException {
        String name = (vm.release == 8 ? "sun" : "jdk.internal") + ".reflect.DelegatingClassLoader";
        Constructor<?> constructor = Class.forName(name).getDeclaredConstructor(ClassLoader.class);
        constructor.setAccessible(true);
        return (ClassLoader) constructor.newInstance(parent);
    }

    Class<?> define(byte[] file, ClassLoader loader) throws ReflectiveOperationException {
        return (Class<?>) define.invoke(memory.unsafe(), null, file, 0, file.length, loader, null);
    }

    /** Defines a hidden class beside another, without initialising it. */
    Class<?> defineHidden(String name, byte[] file, Class<?> neighbour, boolean nestmate)
            throws ReflectiveOperationException {
        if (vm.release < 15) {
            return (Class<?>) defineHidden.invoke(memory.unsafe(), neighbour, file, null);
        }
        ClassLoader loader = neighbour.getClassLoader();
        int flags = HIDDEN | STRONG | (nestmate ? NESTMATE : 0) | (loader == null ? TRUSTED_ANNOTATIONS : 0);
        return (Class<?>) defineHidden.invoke(
                null, loader, neighbour, name, file, 0, file.length, null, false, flags, null);
    }

    /** Lets the case's classes use the package of one of the JDK's, as options or an agent may have done. */
    void export(Class<?> type) throws ReflectiveOperationException {
        String name = type.getName();
        export.invoke(null, getModule.invoke(type), name.substring(0, name.lastIndexOf('.')));
    }

    /** Resolves a class's nest host, which a compiler thread cannot do. */
    void joinNest(Class<?> type) throws ReflectiveOperationException {
        try {
            getNestHost.invoke(type);
        } catch (InvocationTargetException e) {
            // The host is not in the case, so no code that was compiled needs it.
        }
    }

    /** Links a class without initialising it, which is the first thing that looking for a member does. */
    void link(Class<?> type) throws ReflectiveOperationException {
        resolve(type, "<absent>", "I", IS_FIELD | GET_FIELD << KIND_SHIFT);
    }

    /** Returns a resolved MemberName, or null. Older releases throw instead. */
    private Object resolve(Class<?> holder, String name, String descriptor, int flags)
            throws ReflectiveOperationException {
        Object member = memory.allocateInstance(memberName);
        memory.writeReference(member, metadata.field(memberName, "clazz").offset, holder);
        memory.writeReference(member, metadata.field(memberName, "name").offset, name);
        memory.writeReference(member, metadata.field(memberName, "type").offset, descriptor);
        memory.write(member, metadata.field(memberName, "flags").offset, 4, flags);
        final int anyAccess = -1;
        switch (resolve.getParameterCount()) {
            case 2: return resolve.invoke(null, member, null);
            case 3: return resolve.invoke(null, member, null, true);
            default: return resolve.invoke(null, member, null, anyAccess, true);
        }
    }

    /** Makes a MemberName stand for a method of a linked class. */
    void setTarget(Object member, VmMethod target) throws ReflectiveOperationException {
        initMember.invoke(null, member, metadata.reflect(target));
    }

    /** Returns the address of invokeBasic or a linkTo method, which the VM makes anew for each descriptor, or 0. */
    long intrinsic(Class<?> holder, String name, String descriptor) throws ReflectiveOperationException {
        int kind = name.equals("invokeBasic") ? INVOKE_VIRTUAL : INVOKE_STATIC;
        Object member = resolve(holder, name, descriptor, IS_METHOD | kind << KIND_SHIFT);
        return member == null ? 0 : memory.read(targetHolder(member), targetOffset(), Vm.WORD);
    }

    /** Returns the object that has the address of a MemberName's method in a hidden field. */
    private Object targetHolder(Object member) {
        VmField method = metadata.field(memberName, "method");
        return method == null ? member : memory.readReference(member, method.offset);
    }

    /** Finds that field in an example. */
    private long targetOffset() throws ReflectiveOperationException {
        VmMethod example = metadata.method(Object.class, "hashCode", "()I");
        Object member = memory.allocateInstance(memberName);
        setTarget(member, example);
        Object holder = targetHolder(member);
        long size = memory.s4(metadata.klass(holder.getClass()) + vm.offset("Klass::_layout_helper"));
        long offset = Vm.WORD;
        while (offset + Vm.WORD <= size && memory.read(holder, offset, Vm.WORD) != example.address) {
            offset += Vm.WORD;
        }
        Vm.expect(offset + Vm.WORD <= size, "a MemberName");
        return offset;
    }
}
