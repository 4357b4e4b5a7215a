#include "inventory.h"

#include <stdio.h>
#include <string.h>

int parse_item(const char *line, struct item *item) {
  return sscanf(line, "%15s %d %lf", item->name, &item->count, &item->price) == 3;
}

void sort_items(struct item *items, int count) {
  for (int i = 1; i < count; ++i) {
    const struct item moved = items[i];
    int at = i;
    for (; at > 0 && strcmp(items[at - 1].name, moved.name) > 0; --at) {
      items[at] = items[at - 1];
    }
    items[at] = moved;
  }
}

double total_value(const struct item *items, int count) {
  double total = 0;
  for (int i = 0; i < count; ++i) {
    total += items[i].count * items[i].price;
  }
  return total;
}

int count_below(const int *levels, int count, int limit) {
  int below = 0;
  for (int i = 0; i < count; ++i) {
    below += levels[i] < limit;
  }
  return below;
}

/* Most programs have some code that nothing calls. */
__attribute__((visibility("hidden"))) void restock(struct item *items, int count, int more) {
  for (int i = 0; i < count; ++i) {
    items[i].count += more > 0 ? more : items[i].count / 2;
  }
}
