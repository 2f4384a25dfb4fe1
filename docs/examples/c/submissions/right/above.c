#include <stdio.h>

int main(void) {
    int marks[100];
    int count, sum = 0, above = 0;
    scanf("%d", &count);
    for (int i = 0; i < count; i++) {
        scanf("%d", &marks[i]);
        sum += marks[i];
    }
    for (int i = 0; i < count; i++)
        if (marks[i] * count > sum)
            above++;
    printf("%d above the mean\n", above);
    return 0;
}
