/* A small program that builds as C or C++, for changing one build setting at a time. */
#pragma once

struct item {
  char name[16];
  int count;
  double price;
};

int parse_item(const char *line, struct item *item);
void sort_items(struct item *items, int count);
double total_value(const struct item *items, int count);
int count_below(const int *levels, int count, int limit);
void print_items(const struct item *items, int count);
int draw_shapes(int count);
