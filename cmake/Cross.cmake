# What a build for another machine borrows from this one.
set(RIGFIT_RE2_SOURCE "" CACHE PATH "RE2's source, from before it needed Abseil, to build in place of an installed RE2")
set(RIGFIT_SYSROOT_GLIBC "" CACHE STRING "The version of glibc in the compiler's own sysroot, if it has one")

option(RIGFIT_BORROW_HEADERS "Take the dependencies' headers from /usr/include, for a compiler that has a sysroot of its own" OFF)

# The whole of /usr/include would bring this machine's C library, so only the dependencies' own entries are linked.
function(rigfit_borrow_headers)
  set(borrowed "${PROJECT_BINARY_DIR}/borrowed")
  file(MAKE_DIRECTORY "${borrowed}")
  foreach(entry IN LISTS ARGN)
    cmake_path(GET entry FILENAME name)
    file(CREATE_LINK "/usr/include/${entry}" "${borrowed}/${name}" SYMBOLIC)
  endforeach()
  target_include_directories(rigfit_dependencies SYSTEM INTERFACE "${borrowed}")
endfunction()

function(rigfit_build_re2)
  file(GLOB sources "${RIGFIT_RE2_SOURCE}/re2/*.cc")
  add_library(rigfit_re2 STATIC ${sources} "${RIGFIT_RE2_SOURCE}/util/rune.cc" "${RIGFIT_RE2_SOURCE}/util/strutil.cc")
  target_include_directories(rigfit_re2 SYSTEM PUBLIC "${RIGFIT_RE2_SOURCE}")
  target_compile_options(rigfit_re2 PRIVATE -w)
  set_target_properties(rigfit_re2 PROPERTIES CXX_STANDARD 14)
endfunction()

function(rigfit_build_gtest)
  set(gtest /usr/src/googletest/googletest)
  add_library(rigfit_gtest STATIC "${gtest}/src/gtest-all.cc")
  target_include_directories(rigfit_gtest SYSTEM PUBLIC "${gtest}/include" PRIVATE "${gtest}")
  target_compile_options(rigfit_gtest PRIVATE -w)
endfunction()
