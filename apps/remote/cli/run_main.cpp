#include <multigrain/core/error.hpp>

#include <algorithm>
#include <cstdio>

#include "remote/cli/programs.hpp"

namespace multigrain::remote {

int run_main(const std::string& name, const std::string& help, const app::Words& flags,
             const std::function<void()>& run) {
  const auto given = [&](const char* flag) { return std::ranges::count(flags, flag) > 0; };
  try {
    if (given("--help") || given("-h"))
      std::fputs(help.c_str(), stdout);
    else if (given("--version"))
      std::printf("%s %s\n", name.c_str(), std::string(version).c_str());
    else
      run();
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s: %s\n", name.c_str(), error.what());
    return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
  }
}

}  // namespace multigrain::remote
