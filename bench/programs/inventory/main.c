#include "inventory.h"

#include <stdio.h>

static int read_items(struct item *items, int most) {
  char line[80];
  int count = 0;
  while (count < most && fgets(line, sizeof line, stdin)) {
    count += parse_item(line, &items[count]);
  }
  return count;
}

int main(int argc, char **argv) {
  struct item items[32];
  int levels[32];
  const int count = read_items(items, 32);
  for (int i = 0; i < count; ++i) {
    levels[i] = items[i].count;
  }
  sort_items(items, count);
  print_items(items, count);
  printf("%s: %d low\n", argv[0], count_below(levels, count, argc));
#ifdef __cplusplus
  return draw_shapes(count);
#endif
}
