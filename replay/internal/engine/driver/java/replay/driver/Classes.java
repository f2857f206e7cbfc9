package replay.driver;

import java.lang.reflect.Array;
import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;

/** The steps that make loaders and classes. None of them initialises a class of the case. */
final class Classes {
    private final ClassLoader platform = ClassLoader.getSystemClassLoader().getParent();
    private final Metadata metadata;
    private final Jdk jdk;
    private final Writes writes;
    private final byte[] files;
    private final Table<ClassLoader> loaders = new Table<>();
    private final Table<Class<?>> classes = new Table<>();
    private boolean definedAny;

    Classes(Metadata metadata, Jdk jdk, Writes writes, byte[] files) {
        this.metadata = metadata;
        this.jdk = jdk;
        this.writes = writes;
        this.files = files;
    }

    Class<?> get(int id) throws Misfit {
        return classes.get(id);
    }

    /** Returns a class that has fields and methods of its own. */
    Class<?> getInstanceClass(int id) throws Misfit {
        Class<?> type = classes.get(id);
        if (type.isArray()) {
            throw new Misfit(type.getName() + " is an array class");
        }
        return type;
    }

    /** Returns the VM's pointer to a class, or 0 if this JVM does not have it. */
    long klassOrZero(int id) {
        Class<?> type = classes.getOrNull(id);
        return type == null ? 0 : metadata.klass(type);
    }

    private ClassLoader loader(int id) throws Misfit {
        return id == 0 ? null : loaders.get(id);
    }

    /** loader ID KIND */
    void loader(Plan plan) throws ReflectiveOperationException {
        int id = plan.integer();
        switch (plan.word()) {
            case "system": loaders.put(id, ClassLoader.getSystemClassLoader()); break;
            case "platform": loaders.put(id, platform); break;
            case "reflection": loaders.put(id, jdk.reflectionLoader(new CaseLoader())); break;
            default: loaders.put(id, new CaseLoader()); break;
        }
    }

    /** load ID LOADER NAME: finds a class that this JVM has. */
    void load(Plan plan) throws Misfit {
        int id = plan.integer();
        ClassLoader loader = loader(plan.integer());
        String name = plan.word();
        Class<?> type = find(name, loader);
        if (type == null) {
            throw new Misfit("there is no class " + name);
        }
        classes.put(id, type);
    }

    private static Class<?> find(String name, ClassLoader loader) {
        try {
            return Class.forName(name, false, loader);
        } catch (ClassNotFoundException | LinkageError e) {
            return null;
        }
    }

    /** initialize CLASS: runs the initialiser of one of the JDK's classes, while it can reach none of the case's. */
    void initialize(Plan plan) throws Misfit {
        Class<?> type = get(plan.integer());
        if (definedAny || type.getClassLoader() != null) {
            throw new Misfit("the driver does not initialise " + type.getName());
        }
        try {
            Class.forName(type.getName(), true, null);
        } catch (ClassNotFoundException | Error e) {
            throw new Misfit(type.getName() + " cannot be initialised: " + Misfit.describe(e));
        }
    }

    /** export CLASS */
    void export(Plan plan) throws ReflectiveOperationException, Misfit {
        jdk.export(getInstanceClass(plan.integer()));
    }

    /** show LOADER CLASS...: a compiler takes a class for loaded only if the loader has been asked for it. */
    void show(Plan plan) throws Misfit {
        ClassLoader loader = loaders.get(plan.integer());
        ClassLoader answering = loader instanceof CaseLoader ? loader : loader.getParent();
        while (plan.hasMore()) {
            Class<?> type = classes.getOrNull(plan.integer());
            if (type == null) {
                continue;
            }
            if (answering instanceof CaseLoader) {
                ((CaseLoader) answering).show(type);
                find(type.getName(), answering);
            }
            find(type.getName(), loader);
        }
    }

    private byte[] file(Plan plan) {
        int start = plan.integer();
        return Arrays.copyOfRange(files, start, start + plan.integer());
    }

    /** define ID LOADER NAME START LENGTH */
    void define(Plan plan) throws ReflectiveOperationException, Misfit {
        int id = plan.integer();
        ClassLoader loader = loader(plan.integer());
        String name = plan.word();
        // The JDK must never take a class of the case for one of its own, since it would then run it.
        Class<?> type = loader == null || loader == platform ? find(name, loader) : null;
        try {
            if (type == null) {
                definedAny = true;
                type = jdk.define(file(plan), loader);
            }
        } catch (InvocationTargetException e) {
            throw new Misfit(name + " cannot be defined: " + Misfit.describe(e));
        }
        classes.put(id, type);
    }

    /** define-hidden ID NEIGHBOUR IS_NESTMATE NAME START LENGTH */
    void defineHidden(Plan plan) throws ReflectiveOperationException, Misfit {
        int id = plan.integer();
        Class<?> neighbour = getInstanceClass(plan.integer());
        boolean nestmate = plan.flag();
        String name = plan.word();
        definedAny = true;
        try {
            classes.put(id, jdk.defineHidden(name, file(plan), neighbour, nestmate));
        } catch (InvocationTargetException e) {
            throw new Misfit(name + " cannot be defined: " + Misfit.describe(e));
        }
    }

    /** array-class ID ELEMENT DIMENSIONS */
    void arrayClass(Plan plan) throws Misfit {
        int id = plan.integer();
        Class<?> type = get(plan.integer());
        for (int n = plan.integer(); n > 0; n--) {
            type = Array.newInstance(type, 0).getClass();
        }
        classes.put(id, type);
    }

    /** link CLASS */
    void link(Plan plan) throws ReflectiveOperationException, Misfit {
        Class<?> type = getInstanceClass(plan.integer());
        try {
            if (!metadata.isLinked(type)) {
                jdk.link(type);
            }
        } catch (InvocationTargetException e) {
            if (!metadata.isLinked(type)) {
                throw new Misfit(type.getName() + " cannot be linked: " + Misfit.describe(e));
            }
        }
    }

    /** join-nest CLASS */
    void joinNest(Plan plan) throws ReflectiveOperationException, Misfit {
        jdk.joinNest(getInstanceClass(plan.integer()));
    }

    /** state CLASS STATE */
    void state(Plan plan) throws Misfit {
        Class<?> type = getInstanceClass(plan.integer());
        int state = metadata.state(plan.word());
        if (state >= metadata.state("linked") && !metadata.isLinked(type)) {
            throw Misfit.DEPENDENT;
        }
        writes.number(metadata.stateAddress(type), 1, state);
    }
}
