import java.util.List;

public class Stats {
    public static int largest(List<Integer> values) {
        int best = values.get(0);
        for (int value : values) {
            best = Math.max(best, value);
        }
        return best;
    }
}
