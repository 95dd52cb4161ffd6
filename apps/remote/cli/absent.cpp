// The programs in a build that lacks what they need.
#include <multigrain/core/error.hpp>

#include "remote/cli/programs.hpp"

namespace multigrain::remote {
namespace {

[[noreturn]] void name_what_is_missing() {
  throw InputError("this build has no remote GPUs; install " MULTIGRAIN_REMOTE_LACKS ", and build again");
}

}  // namespace

void make_key(const std::string&) { name_what_is_missing(); }
void run_server(const Endpoint&, const std::string&) { name_what_is_missing(); }
void run_remotely(const Settings&, const app::Words&) { name_what_is_missing(); }

}  // namespace multigrain::remote
