package replay.driver;

import java.lang.reflect.Executable;

/**
 * The part of HotSpot's WhiteBox interface that the driver uses. The VM binds it only to a class of one of two names,
 * which must itself declare the methods. A build lacks some of them, and those throw UnsatisfiedLinkError.
 */
public interface Testing {
    /** The name in the first builds of JDK 8. */
    boolean enqueueMethodForCompilation(Executable method, int level, int bci);

    boolean enqueueMethodForCompilation0(Executable method, int level, int bci);

    /** Gives a method an empty profile. The first builds of JDK 8 and 11 lack it. */
    void markMethodProfiled(Executable method);
}
