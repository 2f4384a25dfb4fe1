package grader;

import java.util.*;
import org.junit.runner.*;
import org.junit.runner.manipulation.Filter;
import org.junit.runner.notification.*;

/** Runs tests with JUnit 4's own runner. */
public final class JUnit4 extends RunListener {
    private final Reports reports;
    private Throwable thrown;
    private boolean isRunning;

    private JUnit4(Reports reports) { this.reports = reports; }

    public static void main(String[] arguments) throws Exception {
        Reports reports = new Reports();
        List<Class<?>> classes = new ArrayList<>();
        for (String name : reports.classes) {
            Class<?> type = Class.forName(name, false, JUnit4.class.getClassLoader());
            if (hasTests(type)) classes.add(type);
        }
        Request request = Request.classes(classes.toArray(new Class<?>[0]));
        if (!reports.wanted.isEmpty()) request = request.filterWith(only(reports.wanted));
        Runner runner = request.getRunner();
        reports.found(testsIn(runner.getDescription()));
        JUnitCore core = new JUnitCore();
        core.addListener(new JUnit4(reports));
        core.run(runner);
        reports.finish();
    }

    private static boolean hasTests(Class<?> type) {
        if (java.lang.reflect.Modifier.isAbstract(type.getModifiers())) return false;
        if (type.isAnnotationPresent(RunWith.class) || junit.framework.TestCase.class.isAssignableFrom(type)) {
            return true;
        }
        return Arrays.stream(type.getMethods()).anyMatch(method -> method.isAnnotationPresent(org.junit.Test.class));
    }

    private static Filter only(List<String> wanted) {
        return new Filter() {
            @Override public boolean shouldRun(Description tests) { return !Collections.disjoint(testsIn(tests), wanted); }

            @Override public String describe() { return "the tests that count"; }
        };
    }

    private static List<String> testsIn(Description description) {
        List<String> tests = new ArrayList<>();
        if (description.getMethodName() != null && description.isTest()) tests.add(idOf(description));
        for (Description child : description.getChildren()) tests.addAll(testsIn(child));
        return tests;
    }

    private static String idOf(Description test) {
        return test.getClassName() + "::" + String.valueOf(test.getMethodName()).replaceAll("[\r\n]", " ");
    }

    @Override public void testStarted(Description test) {
        thrown = null;
        isRunning = true;
        reports.start(idOf(test));
    }

    @Override public void testFailure(Failure failure) {
        if (thrown == null) thrown = failure.getException();
        // The set-up of a whole class has failed. A test that has ended keeps its result.
        if (!isRunning) testsIn(failure.getDescription()).forEach(test -> reports.end(test, failure.getException()));
    }

    @Override public void testAssumptionFailure(Failure failure) { testFailure(failure); }

    @Override public void testIgnored(Description tests) {
        testsIn(tests).forEach(test -> reports.skipped(test, "@Ignore"));
    }

    @Override public void testFinished(Description test) {
        isRunning = false;
        reports.end(idOf(test), thrown);
    }
}
