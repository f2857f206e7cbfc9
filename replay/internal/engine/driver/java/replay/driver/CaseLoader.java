package replay.driver;

import java.util.HashMap;

/** Stands for one of the application's class loaders. It finds only the classes that it was shown. */
final class CaseLoader extends ClassLoader {
    /** Code that runs names more of the JDK's classes than the compiler saw. */
    static boolean findsJdk;

    private final HashMap<String, Class<?>> shown = new HashMap<>();

    CaseLoader() {
        super(null);
    }

    void show(Class<?> type) {
        shown.put(type.getName(), type);
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        Class<?> type = shown.get(name);
        if (type == null && findsJdk) {
            return getSystemClassLoader().loadClass(name);
        }
        if (type == null) {
            throw new ClassNotFoundException(name);
        }
        return type;
    }
}
