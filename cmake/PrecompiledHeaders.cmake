# Parsing the standard headers is half of an unoptimised build's time. Only the tests use these: the libraries are
# compiled in batches, and without a precompiled header ccache can serve the package builds.

# Usage: rigfit_precompile(TARGET [HEADER]...), once its sources have their own options.
function(rigfit_precompile target)
  # Otherwise a header from ccache is refused once a system update has touched what it includes.
  target_compile_options(${target} PRIVATE "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
  target_precompile_headers(${target} PRIVATE <algorithm> <array> <chrono> <cmath> <functional> <map> <memory> <optional>
                            <set> <stdexcept> <string> <variant> <vector> <fmt/core.h> ${ARGN})
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_source_file_property(own_options "${source}" COMPILE_OPTIONS)
    if(own_options)
      set_source_files_properties("${source}" PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()
