#include "select/machine_file.hpp"

#include "base/fields.hpp"
#include "model/record_file.hpp"
#include "select/mesh_llm.hpp"

namespace rigfit {

Profile load_machine(const std::string& path) {
  return in_file(path, [&] {
    const Value file = read_record(path, {"rigfit.host", "rigfit.profile"}, "available_flavors");
    auto host = host_from_mesh_llm(file);
    Profile machine = !host && file.at("format") == Value("rigfit.profile") ? decoded<Profile>(file) : Profile{};
    machine.host = host ? std::move(*host) : host_from(file);
    return machine;
  });
}

}  // namespace rigfit
