package grader;

import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * Loads a version of the reference and destroys its class files, before a student's tests run.
 * The arguments are that jar, and the runner's class.
 */
public final class Veil extends URLClassLoader {
    private final Map<String, byte[]> waiting = new HashMap<>();

    private Veil(URL[] classpath) {
        super(classpath, ClassLoader.getPlatformClassLoader());
    }

    public static void main(String[] arguments) throws Exception {
        List<URL> classpath = new ArrayList<>();
        for (String jar : System.getProperty("java.class.path").split(File.pathSeparator)) {
            classpath.add(new File(jar).toURI().toURL());
        }
        Veil loader = new Veil(classpath.toArray(new URL[0]));
        loader.consume(Path.of(arguments[0]));
        Thread.currentThread().setContextClassLoader(loader);
        Class<?> runner = loader.loadClass(arguments[1]);
        runner.getMethod("main", String[].class).invoke(null, (Object) new String[0]);
    }

    private void consume(Path jar) throws Exception {
        try (ZipFile archive = new ZipFile(jar.toFile())) {
            for (ZipEntry entry : Collections.list(archive.entries())) {
                String name = entry.getName().replaceAll("\\.class$", "").replace('/', '.');
                waiting.put(name, archive.getInputStream(entry).readAllBytes());
            }
        }
        Files.delete(jar);
        for (String name : new ArrayList<>(waiting.keySet())) {
            loadClass(name);
        }
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        byte[] code = waiting.remove(name);
        if (code == null) {
            return super.findClass(name);
        }
        Class<?> defined = defineClass(name, code, 0, code.length);
        Arrays.fill(code, (byte) 0);
        return defined;
    }
}
