/** A hot method that names an abstract class and an interface, but never the one class below each. */
public class Sole {
    abstract static class Base { int size = 3; }

    interface Sized { int size(); }

    static class Maker {
        static Base base() { return new Base() {}; }
        static Sized sized() { return new Sized() { public int size() { return 4; } }; }
    }

    static int hot(Base base, Sized sized, Object any) {
        return base.size + (any instanceof Base ? 1 : 0) + (sized == null ? 0 : 1);
    }

    public static void main(String[] args) {
        Base base = Maker.base();
        Sized sized = Maker.sized();
        for (int i = 0; i < 100_000; i++) hot(base, sized, args);
    }
}
