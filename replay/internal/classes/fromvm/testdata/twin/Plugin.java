/** The class of this name that the hot method uses. */
public class Plugin implements java.util.function.IntSupplier {
    public int getAsInt() { return "the twin in use".length(); }
}
