package replay.driver;

import java.io.DataInputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;

/**
 * Reads a plan: lines of words with one space after each. In a word, a percent sign and four hexadecimal digits stand
 * for a UTF-16 unit.
 */
final class Plan {
    private static final int ESCAPE_DIGITS = 4;

    private final byte[] text;
    private int position;
    private boolean started;

    Plan(byte[] text) {
        this.text = text;
    }

    static byte[] read(String name) throws IOException {
        byte[] content = new byte[(int) new File(name).length()];
        try (DataInputStream in = new DataInputStream(new FileInputStream(name))) {
            in.readFully(content);
        }
        return content;
    }

    /** Moves to the next line, whatever is left of this one, and reports whether there is one. */
    boolean nextLine() {
        if (started) {
            while (text[position] != '\n') {
                position++;
            }
            position++;
        }
        started = true;
        return position < text.length;
    }

    /** Reports whether the line has another word. */
    boolean hasMore() {
        return text[position] != '\n';
    }

    String word() {
        byte[] bytes = text;
        int end = position;
        while (bytes[end] != ' ') {
            end++;
        }
        char[] units = new char[end - position];
        int length = 0;
        for (int i = position; i < end;) {
            int unit = bytes[i++];
            if (unit == '%') {
                unit = 0;
                for (int digit = 0; digit < ESCAPE_DIGITS; digit++) {
                    unit = unit << 4 | Character.digit(bytes[i++], 16);
                }
            }
            units[length++] = (char) unit;
        }
        position = end + 1;
        return new String(units, 0, length);
    }

    long number() {
        byte[] bytes = text;
        int i = position;
        boolean negative = bytes[i] == '-';
        if (negative) {
            i++;
        }
        long value = 0;
        for (; bytes[i] != ' '; i++) {
            value = value * 10 + bytes[i] - '0';
        }
        position = i + 1;
        return negative ? -value : value;
    }

    int integer() {
        return (int) number();
    }

    boolean flag() {
        return number() != 0;
    }
}
