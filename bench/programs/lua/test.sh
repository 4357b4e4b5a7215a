#!/bin/sh
# Runs in Lua's source root. Each script must reach its last line.
set -eu
cc -shared -fPIC -Isrc -o tare-checks/counter.so tare-checks/counter.c
for script in language library module; do
  test "$(LUA_CPATH='tare-checks/?.so' src/lua "tare-checks/$script.lua")" = ok
done
