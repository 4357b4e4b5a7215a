#include "inventory.h"

#include <stdio.h>

void print_rule(int width) {
  char rule[64];
  int at = 0;
  for (; at < width && at < 63; ++at) {
    rule[at] = at % 8 == 0 ? '+' : '-';
  }
  rule[at] = 0;
  puts(rule);
}

void print_items(const struct item *items, int count) {
  print_rule(count + 30);
  for (int i = 0; i < count; ++i) {
    printf("%-16s %5d %8.2f\n", items[i].name, items[i].count, items[i].price);
  }
  printf("%31.2f\n", total_value(items, count));
}
