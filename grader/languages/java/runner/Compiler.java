import com.sun.source.tree.*;
import com.sun.source.util.*;
import java.io.*;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.stream.Collectors;
import javax.lang.model.element.Modifier;
import javax.tools.*;

/**
 * Compiles in memory, for compiler.py. Its arguments are the classpath.
 *
 * <p>A request is a line of words in hexadecimal: the task, and then for each file its name, "cut"
 * or "keep", and its text. The reply is a line of JSON.
 */
public class Compiler {
    // Annotation processors are the only way in which javac would run anybody's code.
    static final List<String> OPTIONS = List.of("-proc:none", "-g", "-nowarn", "-parameters",
        "-implicit:none", "-Xmaxerrs", "2000", "-XDstringConcat=inline");
    static final int MOST_ROUNDS = 12;
    static final JavaCompiler JAVAC = ToolProvider.getSystemJavaCompiler();
    static StandardJavaFileManager libraries;

    static class Source extends SimpleJavaFileObject {
        final String name;
        final boolean mayCut;
        String text;

        Source(String name, boolean mayCut, String text) {
            super(URI.create("source:/" + UUID.randomUUID() + ".java"), Kind.SOURCE);
            this.name = name;
            this.mayCut = mayCut;
            this.text = text;
        }

        @Override public CharSequence getCharContent(boolean ignoreErrors) { return text; }

        /** A download renames files, so a public class may be in a file of any name. */
        @Override public boolean isNameCompatible(String simpleName, Kind kind) {
            return !simpleName.endsWith("-info") || name.endsWith(simpleName + ".java");
        }
    }

    /** A stretch of one source, and what is to stand there. */
    static class Edit {
        final int start, end;
        final String text;

        Edit(long start, long end, String text) {
            this.start = (int) start;
            this.end = (int) end;
            this.text = text;
        }
    }

    public static void main(String[] jars) throws IOException {
        libraries = JAVAC.getStandardFileManager(null, Locale.ENGLISH, StandardCharsets.UTF_8);
        libraries.setLocation(StandardLocation.SOURCE_PATH, List.of());
        // Only as an option does the classpath follow each jar's manifest.
        String classpath = jars.length == 0 ? "none.jar" : String.join(File.pathSeparator, jars);
        libraries.handleOption("-classpath", List.of(classpath).iterator());
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("\"ready\"");
        for (String line; (line = requests.readLine()) != null; ) {
            String[] words = Arrays.stream(line.split(" ", -1)).map(Compiler::unhex).toArray(String[]::new);
            List<Source> sources = new ArrayList<>();
            for (int i = 1; i < words.length; i += 3) {
                sources.add(new Source(words[i], words[i + 1].equals("cut"), words[i + 2]));
            }
            boolean compiles = words[0].equals("compile");
            System.out.println(compiles ? compile(sources) : hollow(sources, words[0].endsWith("true")));
        }
    }

    // Compiling

    static String compile(List<Source> sources) throws IOException {
        List<String> cuts = new ArrayList<>();
        String cause = null; // Errors after the first round come of the cuts, so they get the first's words.
        for (int round = 0; ; round++) {
            Map<String, ByteArrayOutputStream> classes = new TreeMap<>();
            DiagnosticCollector<JavaFileObject> said = new DiagnosticCollector<>();
            JAVAC.getTask(Writer.nullWriter(), writingTo(classes), said, OPTIONS, null, sources).call();
            List<Diagnostic<? extends JavaFileObject>> errors = said.getDiagnostics().stream()
                .filter(found -> found.getKind() == Diagnostic.Kind.ERROR).collect(Collectors.toList());
            List<String> described = errors.stream().map(Compiler::json).collect(Collectors.toList());
            if (errors.isEmpty()) {
                StringJoiner made = new StringJoiner(",", "{", "}");
                classes.forEach((name, bytes) -> made.add(
                    quoted(name) + ":\"" + Base64.getEncoder().encodeToString(bytes.toByteArray()) + "\""));
                return "{\"errors\":[],\"cuts\":" + cuts + ",\"classes\":" + made + "}";
            }
            if (round == MOST_ROUNDS || !cutOut(errors, cause)) {
                return "{\"errors\":" + described + ",\"cuts\":" + cuts + "}";
            }
            cuts.addAll(described);
            if (cause == null) cause = errors.get(0).getMessage(Locale.ENGLISH);
        }
    }

    static JavaFileManager writingTo(Map<String, ByteArrayOutputStream> classes) {
        return new ForwardingJavaFileManager<JavaFileManager>(libraries) {
            @Override public JavaFileObject getJavaFileForOutput(
                    Location location, String name, JavaFileObject.Kind kind, FileObject source) {
                return new SimpleJavaFileObject(URI.create("class:/" + UUID.randomUUID()), kind) {
                    @Override public OutputStream openOutputStream() {
                        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
                        classes.put(name.replace('.', '/') + ".class", bytes);
                        return bytes;
                    }
                };
            }
        };
    }

    /** Takes out the parts of test files that have errors. Returns false if any cannot go. */
    static boolean cutOut(List<Diagnostic<? extends JavaFileObject>> errors, String cause) throws IOException {
        Map<Source, Outline> outlines = new HashMap<>();
        Map<Source, TreeMap<Integer, Edit>> edits = new HashMap<>();
        for (Diagnostic<? extends JavaFileObject> error : errors) {
            if (!(error.getSource() instanceof Source) || !((Source) error.getSource()).mayCut) return false;
            Source source = (Source) error.getSource();
            if (!outlines.containsKey(source)) outlines.put(source, new Outline(source));
            String message = cause != null ? cause : error.getMessage(Locale.ENGLISH);
            Edit edit = outlines.get(source).cutAt(error.getPosition(), message);
            if (edit == null) return false;
            edits.computeIfAbsent(source, key -> new TreeMap<>()).putIfAbsent(edit.start, edit);
        }
        edits.forEach((source, own) -> source.text = edited(source.text, own.values()));
        return true;
    }

    /** Applies edits that are in order. One within another is dropped, and no line moves. */
    static String edited(String text, Collection<Edit> edits) {
        StringBuilder result = new StringBuilder();
        int done = 0;
        for (Edit edit : edits) {
            if (edit.start < done) continue;
            result.append(text, done, edit.start).append(edit.text);
            result.append(text.substring(edit.start, edit.end).replaceAll("[^\n]", ""));
            done = edit.end;
        }
        return result.append(text.substring(done)).toString();
    }

    // Hollow copies

    static String hollow(List<Source> sources, boolean saysTrue) throws IOException {
        StringJoiner texts = new StringJoiner(",", "{", "}");
        for (Source source : sources) {
            Outline outline = new Outline(source);
            List<Edit> edits = new ArrayList<>();
            for (Tree type : outline.unit.getTypeDecls()) outline.hollow(type, saysTrue, edits);
            edits.sort(Comparator.comparingInt(edit -> edit.start));
            texts.add(quoted(source.name) + ":" + quoted(edited(source.text, edits)));
        }
        return "{\"errors\":[],\"sources\":" + texts + "}";
    }

    /** One parsed file. */
    static class Outline {
        final String text;
        final CompilationUnitTree unit;
        final SourcePositions positions;

        Outline(Source source) throws IOException {
            JavacTask task = (JavacTask) JAVAC.getTask(
                Writer.nullWriter(), libraries, ignored -> {}, OPTIONS, null, List.of(source));
            text = source.text;
            unit = task.parse().iterator().next();
            positions = Trees.instance(task).getSourcePositions();
        }

        long start(Tree tree) { return positions.getStartPosition(unit, tree); }

        long end(Tree tree) { return positions.getEndPosition(unit, tree); }

        boolean holds(Tree tree, long offset) { return start(tree) <= offset && offset < end(tree); }

        Edit replacing(Tree tree, String replacement) { return new Edit(start(tree), end(tree), replacement); }

        Edit cutAt(long offset, String message) {
            for (Tree imported : unit.getImports()) {
                if (holds(imported, offset)) return replacing(imported, "");
            }
            return cutAmong(unit.getTypeDecls(), offset, message, true);
        }

        Edit cutAmong(List<? extends Tree> members, long offset, String message, boolean isTop) {
            for (Tree member : members) {
                if (!holds(member, offset)) continue;
                if (member instanceof ClassTree) {
                    Edit inner = cutAmong(((ClassTree) member).getMembers(), offset, message, false);
                    return inner != null || isTop ? inner : replacing(member, "");
                }
                if (member instanceof MethodTree) {
                    MethodTree method = (MethodTree) member;
                    if (method.getBody() != null && holds(method.getBody(), offset)) {
                        return replacing(method.getBody(), "{ throw grader.Reports.broken(" + quoted(message) + "); }");
                    }
                    // Without its set-up or its tear-down, a test would no longer be the same test.
                    boolean isFixture = method.getModifiers().toString().matches("(?s).*@[\\w.]*(Before|After).*");
                    return isFixture ? null : replacing(member, "");
                }
                // An annotated field may be a rule, which acts on tests that never name it.
                boolean isPlainField = member instanceof VariableTree
                    && ((VariableTree) member).getModifiers().getAnnotations().isEmpty();
                return isPlainField ? replacing(member, "") : null;
            }
            return null;
        }

        void hollow(Tree type, boolean saysTrue, List<Edit> edits) {
            if (!(type instanceof ClassTree)) return;
            boolean isRecord = type.getKind().name().equals("RECORD");
            for (Tree member : ((ClassTree) type).getMembers()) {
                hollow(member, saysTrue, edits);
                if (member instanceof VariableTree && !isRecord) {
                    // An empty constructor cannot set a final field.
                    VariableTree field = (VariableTree) member;
                    ModifiersTree modifiers = field.getModifiers();
                    if (field.getInitializer() == null && modifiers.getFlags().contains(Modifier.FINAL)) {
                        String written = text.substring((int) start(modifiers), (int) end(modifiers));
                        edits.add(replacing(modifiers, written.replaceAll("\\bfinal\\b|\n", " ")));
                    }
                } else if (member instanceof MethodTree && ((MethodTree) member).getBody() != null) {
                    MethodTree method = (MethodTree) member;
                    if (method.getReturnType() == null && isRecord) continue;
                    edits.add(replacing(method.getBody(), "{ " + emptyBody(method, saysTrue) + " }"));
                }
            }
        }

        String emptyBody(MethodTree method, boolean saysTrue) {
            if (method.getReturnType() == null) {
                List<? extends StatementTree> body = method.getBody().getStatements();
                String first = body.isEmpty() ? "" : body.get(0).toString().replace("\n", " ");
                return first.matches("(this|super)\\(.*") ? first : "";
            }
            String type = method.getReturnType().toString();
            if (type.equals("void")) return "";
            if (type.equalsIgnoreCase("boolean")) return "return " + saysTrue + ";";
            return method.getReturnType() instanceof PrimitiveTypeTree ? "return 0;" : "return null;";
        }
    }

    // Text

    static String json(Diagnostic<? extends JavaFileObject> error) {
        String file = error.getSource() instanceof Source ? ((Source) error.getSource()).name : "";
        return "{\"file\":" + quoted(file) + ",\"line\":" + error.getLineNumber()
            + ",\"message\":" + quoted(error.getMessage(Locale.ENGLISH)) + "}";
    }

    /** Writes a string that is the same in JSON and in Java. */
    static String quoted(String text) {
        StringBuilder result = new StringBuilder("\"");
        for (char c : text.toCharArray()) {
            if (c == '"' || c == '\\') result.append('\\').append(c);
            else if (c == '\n') result.append("\\n");
            else if (c < ' ') result.append(' ');
            else if (c > '~') result.append(String.format("\\u%04x", (int) c));
            else result.append(c);
        }
        return result.append('"').toString();
    }

    static String unhex(String word) {
        byte[] bytes = new byte[word.length() / 2];
        for (int i = 0; i < bytes.length; i++) bytes[i] = (byte) Integer.parseInt(word, 2 * i, 2 * i + 2, 16);
        return new String(bytes, StandardCharsets.UTF_8);
    }
}
