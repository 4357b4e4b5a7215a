// A plugin that loads only if make still exports its API.
#include "gnumake.h"

int plugin_is_GPL_compatible;

static char *expand(const char *name, unsigned count, char **arguments) {
  (void)name;
  (void)count;
  return gmk_expand(arguments[0]);
}

int plugin_gmk_setup(const gmk_floc *place) {
  gmk_eval("STATE = loaded", place);
  gmk_add_function("expand", expand, 1, 1, GMK_FUNC_NOEXPAND);
  return 1;
}
