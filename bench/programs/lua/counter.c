// A module that loads only if the interpreter still exports its API.
#include "lauxlib.h"
#include "lua.h"

static int next_value(lua_State *state) {
  lua_pushinteger(state, lua_tointeger(state, lua_upvalueindex(1)) + 1);
  lua_copy(state, -1, lua_upvalueindex(1));
  return 1;
}

static int from(lua_State *state) {
  lua_pushinteger(state, luaL_checkinteger(state, 1));
  lua_pushcclosure(state, next_value, 1);
  return 1;
}

int luaopen_counter(lua_State *state) {
  static const luaL_Reg functions[] = {{"from", from}, {NULL, NULL}};
  luaL_newlib(state, functions);
  return 1;
}
