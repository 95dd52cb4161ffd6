#include "remote/cli/programs.hpp"
#include "remote/server/listener.hpp"

namespace multigrain::remote {

void make_key(const std::string& path) { write_new_key(path); }

void run_server(const Endpoint& place, const std::string& key_file) { offer_gpus(place, read_key(key_file)); }

}  // namespace multigrain::remote
