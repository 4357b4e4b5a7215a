#!/bin/sh
# Runs in GNU make's source root.
set -eu

# The suite skips its own tests of `load` when it cannot build a plugin.
cc -shared -fPIC -Isrc -o tare-checks/plugin.so tare-checks/plugin.c
test "$(./make -sf tare-checks/plugin.mk)" = loaded

# fopen-fail fails on an unmodified build.
cd tests
rm -rf work
scripts=$(cd scripts && printf '%s\n' */* | grep -v '/fopen-fail$')
# One test sends SIGINT, which a background job would ignore.
# shellcheck disable=SC2086
env --default-signal perl run_make_tests.pl -make ../make $scripts
