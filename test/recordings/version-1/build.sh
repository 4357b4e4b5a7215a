#!/bin/sh -e
gcc -Wa,--noexecstack,-alh=main.lst -c main.c
gcc -c scale.c
ar rc libscale.a scale.o
gcc main.o -L. -lscale -o app
