package grader;

import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;

/**
 * The request from junit.py, and the reports that go back to it as lines of JSON.
 *
 * <p>The request is lines: a key, the test classes, the tests to run, each list ending in a blank
 * line. Every report starts with the key, which is read before any student's class is loaded and
 * is held in no static field. So work that writes to the pipe cannot pass for us.
 */
public final class Reports {
    private static final int MOST_FRAMES = 60, LONGEST_MESSAGE = 2000;
    private static volatile Error reachedBroken;

    private final String key;
    private final PrintStream pipe = new PrintStream(new FileOutputStream(FileDescriptor.out));
    final List<String> classes;
    /** Each is `Class::method`, with `[2]` for an invocation. With none, every test is run. */
    final List<String> wanted;

    Reports() throws IOException {
        pipe.print("\"ready\"\n");
        pipe.flush();
        BufferedReader request = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        key = request.readLine();
        classes = linesOf(request);
        wanted = linesOf(request);
        System.setIn(new ByteArrayInputStream(new byte[0]));
        System.setOut(System.err);
    }

    /** Stands for a method of the tests that did not compile. Catching it does not save a test. */
    public static Error broken(String message) {
        return reachedBroken = new LinkageError(message);
    }

    void found(Collection<String> tests) {
        StringJoiner list = new StringJoiner(",", "[", "]");
        for (String test : tests) list.add(quoted(test));
        send("found", "", ",\"tests\":" + list);
    }

    void start(String test) {
        reachedBroken = null;
        send("start", test, "");
    }

    /** Reports a test, which has passed if nothing was thrown. */
    void end(String test, Throwable thrown) {
        Error broken = reachedBroken;
        if (broken != null) thrown = broken;
        if (thrown == null) {
            send("end", test, "");
            return;
        }
        while (thrown instanceof ExceptionInInitializerError && thrown.getCause() != null) {
            thrown = thrown.getCause();
        }
        String type = thrown instanceof AssertionError ? "AssertionError" : thrown.getClass().getSimpleName();
        StringJoiner frames = new StringJoiner(",", "[", "]");
        StackTraceElement[] stack = thrown.getStackTrace();
        for (StackTraceElement frame : Arrays.copyOf(stack, Math.min(stack.length, MOST_FRAMES))) {
            frames.add("[" + quoted(frame.getClassName()) + "," + frame.getLineNumber() + ","
                + quoted(frame.getMethodName()) + "]");
        }
        send("end", test, ",\"thrown\":" + quoted(broken != null ? "CompileError" : "." + type)
            + ",\"message\":" + quoted(Objects.toString(thrown.getMessage(), "")) + ",\"frames\":" + frames);
    }

    void skipped(String test, String reason) {
        send("end", test, ",\"thrown\":\"skipped\",\"message\":" + quoted(Objects.toString(reason, "")));
    }

    /** Ends the process, whatever threads and shutdown hooks the work has left. */
    void finish() {
        send("done", "", "");
        Runtime.getRuntime().halt(0);
    }

    private synchronized void send(String event, String test, String more) {
        pipe.print("{\"key\":\"" + key + "\",\"event\":\"" + event + "\",\"test\":" + quoted(test) + more + "}\n");
        pipe.flush();
    }

    private static List<String> linesOf(BufferedReader request) throws IOException {
        List<String> lines = new ArrayList<>();
        for (String line; !(line = request.readLine()).isEmpty(); ) lines.add(line);
        return lines;
    }

    private static String quoted(String text) {
        StringBuilder result = new StringBuilder("\"");
        for (char c : text.substring(0, Math.min(text.length(), LONGEST_MESSAGE)).toCharArray()) {
            boolean isPlain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
            if (isPlain) result.append(c);
            else result.append("\\u").append(Integer.toHexString(0x10000 | c).substring(1));
        }
        return result.append('"').toString();
    }
}
