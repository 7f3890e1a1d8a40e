#!/bin/sh
# Stands in for clang, and edits a kernel's assembly on its way to the assembler.
#
# PLANTER_CLANG is the real compiler, PLANTER_EDIT a script for `sed -E`, and PLANTER_FOLDER a place
# to keep the assembly, so that each kernel is compiled once.
set -eu

source='' arch='' output=''
for word in "$@"; do
    shift
    case $word in
    *.hip) source=$word ;;
    --offload-arch=*) arch=${word#*=} ;;
    esac
    if [ "$word" = -o ] || [ "$output" = -o ]; then
        output=$word
    else
        set -- "$@" "$word"
    fi
done
if [ -z "$source" ]; then
    exec "$PLANTER_CLANG" "$@"
fi

intact=$PLANTER_FOLDER/$arch-$(cksum <"$source" | tr ' ' -).s
[ -f "$intact" ] || "$PLANTER_CLANG" "$@" -S -o "$intact"
sed -E "$PLANTER_EDIT" "$intact" >"$output.s"
# The empty kernel with which ckgen tries a compiler is no subject.
if [ -n "$PLANTER_EDIT" ] && grep -q mfma "$intact" && cmp -s "$intact" "$output.s"; then
    printf 'the edit changes nothing: %s\n' "$PLANTER_EDIT" >&2
    exit 1
fi
exec "$PLANTER_CLANG" -target amdgcn-amd-amdhsa -mcpu="$arch" -mcode-object-version=5 "$output.s" -o "$output"
