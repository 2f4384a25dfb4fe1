import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.List;
import org.junit.jupiter.api.Test;

class HiddenTest {
    @Test
    void largestOfNegatives() {
        assertEquals(-7919, Stats.largest(List.of(-8000, -7919)));
    }
}
