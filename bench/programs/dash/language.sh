#!/bin/sh
# What ed's test script leaves out of the shell's language.
set -eu

path=/usr/lib/name.tar.gz
test "${path##*/} ${path%%.*} ${#path} ${missing:-none}" = "name.tar.gz /usr/lib/name 20 none"
test $((7 * 6 % 5 << 3 | 1)) = 17
test "$(printf '%03d %x %s' 7 255 "a b")" = "007 ff a b"
test "$(trap 'echo left' EXIT; exit 0)" = left
test "$(echo a:b:c | { IFS=: read -r _ rest; echo "$rest"; })" = b:c

factorial() { if [ "$1" -le 1 ]; then echo 1; else echo $(($1 * $(factorial $(($1 - 1))))); fi; }
test "$(factorial 6)" = 720

getopts n: option -n 3
test "$option$OPTARG" = n3

(exit 3) &
wait $! || status=$?
test "$status" = 3

# A syntax error unwinds through longjmp.
if (eval 'if then') 2>/dev/null; then exit 1; fi

cat <<END
ok
END
