#!/bin/sh
# Usage: substitute.sh CONFIG PACKAGE VERSION NAME
# Provides a library that a project could not download or find. CONFIG is its name for find_package, and PACKAGE on
# conda-forge. NAME is the project's name for it in FetchContent. VERSION and NAME may be empty.
set -eu
config=$1 package=$2 version=$3 name=$4
store=$(dirname "$0")
prefix=$store/packages/$package
source=$store/$name-src

if [ -n "$name" ] && [ -n "$(ls "$source" 2>/dev/null)" ]; then
	exit 0
fi
# Debian has GoogleTest's own source, which suits whatever a project does with it.
if [ -n "$name" ] && [ "$config" = GTest ] && [ -f /usr/src/googletest/CMakeLists.txt ]; then
	rm -rf "$source"
	exec cp -R /usr/src/googletest "$source"
fi

install() {
	micromamba create --quiet --yes --no-rc --always-copy --override-channels --channel conda-forge \
		--root-prefix "$TMPDIR/mamba" ${SSL_CERT_FILE:+--ssl-verify "$SSL_CERT_FILE"} --prefix "$prefix" "$package=$1"
}
series=${version%%.*}
[ -d "$prefix/include" ] || install "${version:-*}" || install "${series:-*}"
# A compiled library may need a newer C++ runtime than the machine's compiler has.
if [ -e "$prefix/lib/libstdc++.so.6" ]; then
	mkdir -p "$store/runtime"
	ln -sf "$prefix/lib/libstdc++.so.6" "$store/runtime/libstdc++.so.6"
	ln -sf libstdc++.so.6 "$store/runtime/libstdc++.so"
fi
[ -n "$name" ] || exit 0

# This stands in for the library's source folder, with the folders and the targets that projects expect of it.
rm -rf "$source"
mkdir -p "$source/scripts"
for folder in include single_include; do
	ln -s "$prefix/include" "$source/$folder"
done
ln -s "$prefix/include/$config" "$source/$config"
modules=$(dirname "$(find "$prefix" -name "${config}Config.cmake" -o -name "$config-config.cmake" | head -n 1)")
for folder in extras contrib scripts/cmake; do
	ln -s "$modules" "$source/$folder"
done
cat >"$source/CMakeLists.txt" <<END
find_package($config CONFIG REQUIRED PATHS "$prefix" NO_DEFAULT_PATH)
set(CMAKE_MODULE_PATH \${CMAKE_MODULE_PATH} "$modules" PARENT_SCOPE)
get_directory_property(imported IMPORTED_TARGETS)
foreach(target IN LISTS imported)
  set_target_properties(\${target} PROPERTIES IMPORTED_GLOBAL TRUE)
  string(REGEX REPLACE ".*::" "" plain \${target})
  if(NOT TARGET \${plain})
    add_library(\${plain} INTERFACE)
    target_link_libraries(\${plain} INTERFACE \${target})
  endif()
endforeach()
END
