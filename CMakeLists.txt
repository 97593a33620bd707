cmake_minimum_required(VERSION 3.22)
project(rigfit VERSION 0.1.0 DESCRIPTION "Fits software to the machine it runs on" LANGUAGES CXX)

option(RIGFIT_BUILD_TESTS "Build the tests, if GoogleTest is found" ${PROJECT_IS_TOP_LEVEL})
option(RIGFIT_INSTALL "Add the rules for cmake --install and cpack" ${PROJECT_IS_TOP_LEVEL})
option(RIGFIT_WARNINGS_AS_ERRORS "Fail on compiler warnings" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

find_program(RIGFIT_CCACHE ccache)
if(RIGFIT_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "${RIGFIT_CCACHE}")
endif()

# Without contraction, the host's references round exactly as written.
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
                    -ffp-contract=off -ffunction-sections -fdata-sections "$<$<BOOL:${RIGFIT_WARNINGS_AS_ERRORS}>:-Werror>")
if(MINGW)
  # GCC does not align the stack for AVX registers there (its bug 54412), and unused sections stay in any case.
  add_compile_options(-Wa,-muse-unaligned-vector-move,-mbig-obj -fno-function-sections -fno-data-sections)
  add_link_options(-static)
endif()

include(cmake/Sanitizers.cmake)
include(cmake/PrecompiledHeaders.cmake)
include(cmake/Dependencies.cmake)
include(cmake/CudaToolkit.cmake)
include(cmake/EmbedSettings.cmake)
include(cmake/CopyWorker.cmake)
add_subdirectory(src)
include(cmake/Kernels.cmake)
include(cmake/Libraries.cmake)

if(SKBUILD)
  # The wheel has the same shape as a prefix, so the library finds its worker.
  install(TARGETS rigfit DESTINATION rigfit/bin)
  install(TARGETS rigfit_shared LIBRARY DESTINATION rigfit/lib NAMELINK_SKIP)
elseif(RIGFIT_INSTALL)
  include(cmake/Install.cmake)
endif()

set(RIGFIT_HIP_ROOT "" CACHE PATH "An unpacked libamdhip64-dev, whose header the tests hold our declarations against")
if(RIGFIT_BUILD_TESTS AND CMAKE_CROSSCOMPILING)
  add_subdirectory(tests/cross)
elseif(RIGFIT_BUILD_TESTS)
  find_package(GTest)
  if(GTest_FOUND)
    enable_testing()
    add_subdirectory(bench)
    add_subdirectory(examples/embedded)
    add_subdirectory(tests)
  endif()
endif()
