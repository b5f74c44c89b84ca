#!/bin/bash
# installed.sh BUILD installs into a temporary folder, and builds and runs the example there with pkg-config.
set -euxo pipefail
root=$(mktemp -d)
trap 'rm -rf "$root"' EXIT
DESTDIR=$root "$CMAKE" --install "$1" >/dev/null

libdir=$(dirname "$(dirname "$(find "$root" -name montlane.pc)")")
openssl_libdir=$(dirname "$LIBCRYPTO")
read -ra flags <<<"$(PKG_CONFIG_PATH=$libdir/pkgconfig:$openssl_libdir/pkgconfig pkg-config --cflags --libs montlane)"
"$CC" -std=c99 -Wall -Wextra -Werror "$(find "$root" -name sign_batch.c)" "${flags[@]}" -o "$root/example"
LD_LIBRARY_PATH=$libdir:$openssl_libdir "$root/example" | grep '^100 of 100 signatures verify'

echo 'int main() { return !*montlane_version(); }' |
    c++ -Wall -Wextra -Werror -include montlane.h -x c++ - "${flags[@]}" -o "$root/c++"

# The program asks for the versioned name, which leads to the companions' folder.
[[ $(objdump -p "$root/example") =~ NEEDED\ +libmontlane\.so\.0 ]]
[[ $(dirname "$(realpath "$libdir/libmontlane.so.0")") == "$(realpath "$libdir/montlane")" ]]

# It exports the header's functions, and nothing else.
diff <(nm -D --defined-only "$libdir/libmontlane.so" | awk '$2 != "A" { sub(/@.*/, "", $3); print $3 }' | sort) \
    <(grep -ohE '\bmontlane_\w+\(' "$(find "$root" -name montlane.h)" | tr -d '(' | sort -u)
