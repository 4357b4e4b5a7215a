#!/bin/sh
# Builtins only, so that the time is the shell's own.
i=0
while [ $i -lt 400000 ]; do
  name=file$i.txt
  case ${name%.txt} in *7) sum=$((${sum:-0} + i)) ;; esac
  i=$((i + 1))
done
