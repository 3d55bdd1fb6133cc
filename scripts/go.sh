#!/usr/bin/env bash
# Prints the folder of a Go toolchain. It is $GO_HOME if that is set, and otherwise conda-forge's,
# installed once in the user's cache folder.
exec "$(dirname "$0")/toolchain.sh" Go GO_HOME go go go-nocgo=1.26
