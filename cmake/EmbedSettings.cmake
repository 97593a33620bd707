# rigfit_embed_settings(TARGET FILE [NAME name])
# Compiles a settings file and the files that it includes into an executable or shared library that links rigfit.
# They are the last resort when NAME is looked up; NAME defaults to the file's name without its ending.
function(rigfit_embed_settings target file)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "NAME" "")
  cmake_path(ABSOLUTE_PATH file NORMALIZE)
  cmake_path(GET file STEM LAST_ONLY name)
  if(given_NAME)
    set(name "${given_NAME}")
  endif()

  # The program reads the file, so the includes are exactly those that the library will ask for.
  if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
    find_program(RIGFIT_HOST_PROGRAM rigfit REQUIRED NO_CMAKE_PATH NO_CMAKE_ENVIRONMENT_PATH NO_CMAKE_FIND_ROOT_PATH
                 DOC "A rigfit program that runs on the build machine")
    set(program "${RIGFIT_HOST_PROGRAM}")
  else()
    set(program ${CMAKE_CROSSCOMPILING_EMULATOR} "$<TARGET_FILE:rigfit::program>")
  endif()

  string(MAKE_C_IDENTIFIER "${target}_${name}_settings" step)
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${step}.c")
  if(CMAKE_CXX_COMPILER_LOADED)
    string(APPEND source pp)
  endif()
  add_custom_command(OUTPUT "${source}" DEPENDS "${file}" DEPFILE "${source}.d" VERBATIM
                     COMMAND ${program} --internal-embed "${file}" "${name}" "${source}")
  # A target of its own, since TARGET may belong to another directory, which would not see the command.
  add_custom_target(${step} DEPENDS "${source}")
  add_dependencies(${target} ${step})
  set_source_files_properties("${source}" TARGET_DIRECTORY ${target} PROPERTIES GENERATED ON)
  target_sources(${target} PRIVATE "${source}")
endfunction()
