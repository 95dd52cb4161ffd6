// The last rank throws between the start and the finish of an exchange, while the others wait for it.
#include <multigrain/core/error.hpp>

#include "common/program/program.hpp"

namespace {

using namespace multigrain;

class Failing final : public app::Driver {
 public:
  explicit Failing(const app::Context& context) : context_(context) {}

  [[nodiscard]] app::Files files() const override { return {}; }
  app::Divisible work() override { return {}; }
  std::string set_up(const app::Shares& /*shares*/) override { return ""; }
  void save(const app::CheckpointTarget& /*target*/) override {}
  app::Report report() override { return {}; }
  void write(app::Outputs& /*outputs*/) override {}

  app::Outcome solve() override {
    const halo::Grid grid{context_.comm, {.cells = {64}}};
    std::vector<double> field(grid.owned().size(0) + 2);
    halo::Exchange exchange{grid, {halo::view(field.data(), grid, {.width = 1})}, context_.flags.comm};
    for (int step = 0; step < 100; ++step) {
      auto pending = exchange.start();
      if (step == 3 && grid.rank() == grid.size() - 1) throw Error("the disk is on fire");
      pending.finish();
    }
    return {.share = 1};
  }

 private:
  const app::Context& context_;
};

}  // namespace

int main(int argc, char** argv) {
  return app::run_program(argc, argv,
                          {.name = "failing",
                           .abilities = {.position = {.name = "STEP"}},
                           .declare = [](app::CommandLine&) {},
                           .read = [](const app::Context& context,
                                      const app::InputFile&) { return std::make_unique<Failing>(context); }});
}
