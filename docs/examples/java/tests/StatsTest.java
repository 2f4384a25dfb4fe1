import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.api.Test;

class StatsTest {
    @Test
    void largestOfThree() {
        assertEquals(9, Stats.largest(List.of(4, 9, 2)));
    }

    @Test
    void meanOfTwo() {
        assertEquals(1.5, Stats.mean(List.of(1, 2)));
    }

    @Test
    void meanOfNoneIsZero() {
        assertEquals(0.0, Stats.mean(List.of()));
        assertEquals(3.0, Stats.mean(List.of(3)));
    }
}
