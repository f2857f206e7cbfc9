package replay.driver;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;

/** The step that calls a method of the case. It is the only one that runs any of the application's code. */
final class Caller {
    private final Vm vm;
    private final Metadata metadata;
    private final Writes writes;
    private final Methods methods;
    private final Heap heap;

    Caller(Vm vm, Metadata metadata, Writes writes, Methods methods, Heap heap) {
        this.vm = vm;
        this.metadata = metadata;
        this.writes = writes;
        this.methods = methods;
        this.heap = heap;
    }

    /**
     * execute METHOD CALLS MILLISECONDS WITH_COMPILER RESULT_TYPE HAS_RECEIVER (TYPE VALUE)..., which stops at either
     * limit. The writes since the compilation hold from now on.
     */
    void execute(Plan plan) throws ReflectiveOperationException, Misfit {
        Method method = metadata.reflect(methods.get(plan.integer()));
        long calls = plan.number();
        long milliseconds = plan.number();
        boolean withCompiler = plan.flag();
        set(method, "returnType", erased(plan.word()));
        Object receiver = plan.flag() ? heap.value(plan.word(), plan) : null;
        ArrayList<Class<?>> types = new ArrayList<>();
        ArrayList<Object> arguments = new ArrayList<>();
        while (plan.hasMore()) {
            String type = plan.word();
            types.add(erased(type));
            arguments.add(heap.value(type, plan));
        }
        set(method, "parameterTypes", types.toArray(new Class<?>[0]));

        Method invoke = Jdk.open(Class.forName(accessor()), "invoke0");
        Object[] call = {method, receiver, arguments.toArray()};
        CaseLoader.findsJdk = true;
        writes.apply();
        vm.setFlag("UseCompiler", withCompiler);
        repeat(invoke, call, calls, System.currentTimeMillis() + milliseconds);
    }

    private static void repeat(Method invoke, Object[] call, long calls, long deadline) throws IllegalAccessException {
        Throwable first = null;
        for (long n = 1; n <= calls && (n == 1 || System.currentTimeMillis() < deadline); n++) {
            if (Long.bitCount(n) == 1) {
                Driver.say("call: " + n);
            }
            try {
                invoke.invoke(null, call);
            } catch (InvocationTargetException e) {
                if (first == null) {
                    first = e.getCause().getCause() == null ? e.getCause() : e.getCause().getCause();
                    Driver.say("threw: " + first.getClass().getName());
                }
            }
        }
        Driver.say("ran");
    }

    /** Returns the class through which reflection asks the VM for a call. */
    private String accessor() {
        if (vm.release >= 22) {
            return "jdk.internal.reflect.DirectMethodHandleAccessor$NativeAccessor";
        }
        return (vm.release == 8 ? "sun" : "jdk.internal") + ".reflect.NativeMethodAccessorImpl";
    }

    private void set(Method method, String field, Object value) {
        vm.memory.writeReference(method, metadata.field(Method.class, field).offset, value);
    }

    /** Any reference passes for an Object, since its type has been checked by name. */
    private static Class<?> erased(String descriptor) {
        Class<?>[] primitives = {
            boolean.class, byte.class, char.class, short.class, int.class, float.class, long.class, double.class,
            void.class,
        };
        int index = "ZBCSIFJDV".indexOf(descriptor.charAt(0));
        return index < 0 ? Object.class : primitives[index];
    }
}
