package grader;

import java.util.*;
import org.junit.platform.engine.*;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.*;
import org.junit.platform.launcher.core.*;

/** Runs tests on the JUnit Platform. */
public final class JUnit5 implements TestExecutionListener {
    private final Reports reports;
    /** Each test's name for junit.py, by its unique id. */
    private final Map<String, String> names = new LinkedHashMap<>();
    private TestPlan plan;
    private String running;

    private JUnit5(Reports reports) { this.reports = reports; }

    public static void main(String[] arguments) throws Exception {
        Reports reports = new Reports();
        JUnit5 listener = new JUnit5(reports);
        Launcher launcher = LauncherFactory.create(
            LauncherConfig.builder().enableTestExecutionListenerAutoRegistration(false).build());
        List<DiscoverySelector> selectors = new ArrayList<>();
        for (String name : reports.classes) selectors.add(DiscoverySelectors.selectClass(name));
        TestPlan plan = launcher.discover(request(selectors));
        for (TestIdentifier root : plan.getRoots()) listener.name(plan, root);
        reports.found(listener.names.values());
        if (!reports.wanted.isEmpty() && !reports.wanted.equals(new ArrayList<>(listener.names.values()))) {
            plan = launcher.discover(request(listener.selectorsOf(reports.wanted)));
        }
        try {
            launcher.execute(plan, listener);
        } catch (OutOfMemoryError error) {
            // JUnit abandons the run. The tests that are left get a new JVM.
            if (listener.running != null) reports.end(listener.running, error);
            Runtime.getRuntime().halt(1);
        }
        reports.finish();
    }

    private static LauncherDiscoveryRequest request(List<DiscoverySelector> selectors) {
        return LauncherDiscoveryRequestBuilder.request().selectors(selectors)
            .configurationParameter("junit.jupiter.execution.parallel.enabled", "false").build();
    }

    /** Names each test method. Its invocations, if it has any, are known only as they run. */
    private void name(TestPlan plan, TestIdentifier test) {
        TestSource source = test.getSource().orElse(null);
        if (source instanceof MethodSource && plan.getChildren(test).isEmpty()) {
            MethodSource method = (MethodSource) source;
            String first = method.getClassName() + "::" + method.getMethodName(), name = first;
            for (int count = 2; names.containsValue(name); count++) name = first + "#" + count;
            names.put(test.getUniqueId(), name);
        }
        for (TestIdentifier child : plan.getChildren(test)) name(plan, child);
    }

    private List<DiscoverySelector> selectorsOf(List<String> wanted) {
        Map<String, String> ids = new HashMap<>();
        names.forEach((id, name) -> ids.put(name, id));
        List<DiscoverySelector> selectors = new ArrayList<>();
        for (String test : wanted) {
            String[] parts = test.replace("]", "").split("\\[");
            if (!ids.containsKey(parts[0])) continue;
            UniqueId id = UniqueId.parse(ids.get(parts[0]));
            boolean isFactory = id.getLastSegment().getType().equals("test-factory");
            for (int i = 1; i < parts.length; i++) {
                String dynamic = i == parts.length - 1 ? "dynamic-test" : "dynamic-container";
                id = id.append(isFactory ? dynamic : "test-template-invocation", "#" + parts[i]);
            }
            selectors.add(DiscoverySelectors.selectUniqueId(id));
        }
        return selectors;
    }

    private List<String> namesWithin(TestIdentifier container) {
        List<String> found = new ArrayList<>();
        found.add(names.get(container.getUniqueId()));
        for (TestIdentifier test : plan.getDescendants(container)) found.add(names.get(test.getUniqueId()));
        found.removeIf(Objects::isNull);
        return found;
    }

    @Override public void testPlanExecutionStarted(TestPlan started) { plan = started; }

    @Override public void dynamicTestRegistered(TestIdentifier test) {
        String number = UniqueId.parse(test.getUniqueId()).getLastSegment().getValue().replace("#", "");
        names.put(test.getUniqueId(), names.get(test.getParentId().get()) + "[" + number + "]");
    }

    @Override public void executionStarted(TestIdentifier test) {
        running = test.isTest() ? names.get(test.getUniqueId()) : null;
        if (running != null) reports.start(running);
    }

    @Override public void executionSkipped(TestIdentifier tests, String reason) {
        for (String name : namesWithin(tests)) reports.skipped(name, reason);
    }

    @Override public void executionFinished(TestIdentifier tests, TestExecutionResult result) {
        boolean passed = result.getStatus() == TestExecutionResult.Status.SUCCESSFUL;
        if (passed && !tests.isTest()) return;
        // If the set-up of a whole class has failed, so have its tests that have not ended.
        Throwable thrown = passed ? null : result.getThrowable().orElse(new AssertionError());
        for (String name : namesWithin(tests)) reports.end(name, thrown);
    }
}
