#include <stdio.h>
int scale(int);
int main(void) { return printf("%d\n", scale(6)) < 0; }
