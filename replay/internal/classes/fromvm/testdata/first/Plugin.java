/** Another loader's class of the same name. */
public class Plugin implements java.util.function.IntSupplier {
    public int getAsInt() { return 0; }
}
