/* A Cortex-M image that uses formatting, parsing, sorting and maths from newlib. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

extern char _sidata[], _sdata[], _edata[], _sbss[], _ebss[], _estack[];

static volatile unsigned ticks;
int readings[16] = {5, 3, 9};
char line[96];

static int compare(const void *left, const void *right) {
  return *(const int *)left - *(const int *)right;
}

int main(void) {
  const time_t now = ticks;
  qsort(readings, 16, sizeof readings[0], compare);
  strftime(line, sizeof line, "%H:%M", gmtime(&now));
  return snprintf(line, sizeof line, "%d %f", readings[0], sin(strtod(line, NULL)));
}

void Reset_Handler(void) {
  memcpy(_sdata, _sidata, (size_t)(_edata - _sdata));
  memset(_sbss, 0, (size_t)(_ebss - _sbss));
  for (;;) {
    main();
  }
}

void SysTick_Handler(void) { ++ticks; }
void _fini(void) {}

__attribute__((section(".isr_vector"), used)) static const struct {
  void *stack;
  void (*handlers[15])(void);
} vectors = {_estack, {[0] = Reset_Handler, [14] = SysTick_Handler}};
