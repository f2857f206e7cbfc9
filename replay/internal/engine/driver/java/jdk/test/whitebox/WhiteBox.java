package jdk.test.whitebox;

import java.lang.reflect.Executable;

/** WhiteBox under the name that it has from JDK 17 on. */
public final class WhiteBox implements replay.driver.Testing {
    public WhiteBox() {
        registerNatives();
    }

    private static native void registerNatives();

    @Override
    public native boolean enqueueMethodForCompilation(Executable method, int level, int bci);

    @Override
    public native boolean enqueueMethodForCompilation0(Executable method, int level, int bci);

    @Override
    public native void markMethodProfiled(Executable method);
}
