#pragma once

#include "select/manifest.hpp"

// Reads mesh-llm's files as they are.
namespace rigfit {

// manifest.json, or native-runtimes.json of either schema.
Manifest manifest_from_mesh_llm(const Value& file);

// A host profile, bare or under "host" as `mesh-llm doctor --json` prints it.
std::optional<Host> host_from_mesh_llm(const Value& file);

}  // namespace rigfit
