#pragma once

#include <string>

namespace rigfit {

// The build step behind CMake's rigfit_embed_settings. It loads a settings file, and writes C source to `output` that
// registers it and its includes under `name`. OUTPUT.d lists those files, in Make's syntax.
void write_embedding_source(const std::string& settings_file, const std::string& name, const std::string& output);

}  // namespace rigfit
