#include "jacobi/cli/driver.hpp"

#include <fmt/format.h>
#include <multigrain/core/error.hpp>

#include "jacobi/cli/rehearsal.hpp"
#include "jacobi/cli/report.hpp"
#include "jacobi/files/checkpoint.hpp"
#include "jacobi/files/field_output.hpp"
#include "jacobi/files/plate_file.hpp"
#include "jacobi/solver/trials.hpp"

namespace multigrain::jacobi {
namespace {

using app::Json;

class PlateDriver final : public app::Driver {
 public:
  PlateDriver(const app::Context& context, const app::InputFile& input, const Flags& flags)
      : context_(context), flags_(flags), options_(flags.options) {
    if (!input.path.empty())
      plate_ = read_plate(input, flags.size, &images_);
    else if (!flags.size.empty())
      plate_ = {.nx = flags.size[0], .ny = flags.size[1]};
    options_.single = context.flags.precision == app::Precision::single;
    options_.device = context.device;
    options_.variant = context.flags.comm;
    options_.transport = context.flags.transport;
    options_.in_bands = context.flags.sharing == app::Sharing::calibrated;
    options_.grid_error = !flags.no_grid_error;
    if (const std::string& path = context.flags.checkpoints.restart;
        !path.empty() && options_.method == Method::automatic)
      options_.method = method_of_checkpoint(path);
  }

  [[nodiscard]] app::Files files() const override {
    const Kernel kernel = options_.kernel();
    return {.inputs = images_,
            .outputs = {{flags_.output, field_file_bytes(plate_, options_)}, {flags_.picture}},
            .checkpoint_bytes =
                static_cast<double>(plate_.nx * plate_.ny) * kernel.ages() * kernel.element_bytes(),
            .field_bytes = 3 * static_cast<double>(plate_.nx * plate_.ny) * sizeof(double)};
  }

  app::Divisible work() override {
    return {
        .workload = workload_of_rows(plate_, options_, context_.comm),
        .description = fmt::format("jacobi, {} x {} nodes, {} precision, {}, depth {}, {}, {}", plate_.nx,
                                   plate_.ny, name(context_.flags.precision),
                                   options_.kernel().ages() > 1 ? method_name(options_.kernel()) : "plain",
                                   options_.depth, name(options_.variant), name(options_.transport)),
        .memory = [this](Index rows) { return memory_for_rows(plate_, options_, rows); }};
  }

  std::string set_up(const app::Shares& shares) override {
    options_.weights = shares.weights;
    const auto only_for_sweeps = [&](bool given, const char* flag, const char* instead) {
      if (given && options_.kernel().multigrid)
        context_.observer.warn(fmt::format(
            "{} has no effect on multigrid, which {}; for sweeps, add --method chebyshev", flag, instead));
    };
    only_for_sweeps(options_.single, "--precision single",
                    "cycles in single precision and keeps the field in double");
    only_for_sweeps(options_.depth > 0, "--depth", "sets its own halos");
    Relaxation& field =
        solver_.emplace(std::move(plate_), options_, context_.comm, context_.observer).field();
    if (!solver_->knows_potentials()) {
      context_.observer.warn(
          "interrupted before the floating potentials were found, so there is no new checkpoint");
    } else if (const std::string& path = context_.flags.checkpoints.restart; !path.empty()) {
      solver_->state() = read_checkpoint(path, field);
      earlier_sweeps_ = solver_->state().sweeps;
      if (options_.iterations && *options_.iterations < earlier_sweeps_)
        throw InputError(
            fmt::format("{}: written after {} {}s; raise --iterations, which counts from the first", path,
                        earlier_sweeps_, step_of(field.kernel())));
    }
    field.drain();
    if (field.grid().size() == 1) return "";
    return fmt::format("halo     {} x {} blocks, depth {}, {}\n", field.grid().ranks(0),
                       field.grid().ranks(1), field.depth(), field.exchange().report());
  }

  app::Outcome solve() override {
    const app::Ending ending = solver_->run();
    const Index sweeps = solver_->state().sweeps;
    return {
        .ending = ending,
        .position = solver_->knows_potentials() ? std::optional(static_cast<double>(sweeps)) : std::nullopt,
        .place = fmt::format("{} {}", step_of(options_.kernel()), sweeps),
        .activity = solver_->field().drain(),
        .share = static_cast<double>(solver_->field().grid().owned().cells())};
  }

  void save(const app::CheckpointTarget& target) override {
    write_checkpoint(target, solver_->field(), solver_->state());
  }

  app::Report report() override {
    results_ = solver_->results();
    const Relaxation& field = solver_->field();
    app::Report report = report_of(field.block().plate(), field.kernel(), options_.grid_error, results_);
    report.config = {{"size", {field.grid().cells(0), field.grid().cells(1)}},
                     {"method", method_name(field.kernel())},
                     {"iterations", options_.iterations ? Json(*options_.iterations) : Json()},
                     {"tolerance", solver_->goal() ? Json(solver_->goal()->tolerance) : Json()},
                     {"depth", field.depth()},
                     {"process_grid", {field.grid().ranks(0), field.grid().ranks(1)}},
                     {"comm", name(field.exchange().variant())},
                     {"transport", name(field.exchange().transport())}};
    if (field.kernel().multigrid) report.config["precision"] = "double";
    report.steps = static_cast<double>(results_.iterations - earlier_sweeps_);
    report.work = {static_cast<double>(solver_->free_nodes()) * report.steps, "cell updates"};
    return report;
  }

  void write(app::Outputs& outputs) override {
    if (results_.ending == app::Ending::stopped || results_.ending == app::Ending::interrupted) return;
    const Relaxation& field = solver_->field();
    if (context_.fields != nullptr) write_field(*context_.fields, field, results_);
    if (!flags_.output.empty()) outputs.attempt([&] { write_field(flags_.output, field, results_); });
    if (!flags_.picture.empty())
      outputs.attempt([&] {
        if (std::string png = draw_field(field); !png.empty()) outputs.write(flags_.picture, std::move(png));
      });
    if (results_.ending == app::Ending::broke_down)
      context_.observer.warn(fmt::format(
          "not converged: rounding in {} precision stops the error's bound at {:.2e}, above the "
          "tolerance {:g}; {}raise --tolerance",
          field.kernel().single ? "single" : "double", results_.error_bound, solver_->goal()->tolerance,
          field.kernel().single ? "use --precision double, or " : ""));
  }

  app::Rehearsed rehearse(app::Rehearsal& rehearsal) override {
    return rehearse_plate(std::move(plate_), options_, rehearsal);
  }

 private:
  const app::Context& context_;
  const Flags& flags_;
  Options options_;
  app::Words images_;
  Plate plate_;  ///< Until the solver takes it.
  std::optional<Solver> solver_;
  Index earlier_sweeps_ = 0;  ///< Before the restart.
  Results results_;
};

}  // namespace

std::unique_ptr<app::Driver> make_driver(const app::Context& context, const app::InputFile& input,
                                         const Flags& flags) {
  return std::make_unique<PlateDriver>(context, input, flags);
}

}  // namespace multigrain::jacobi
