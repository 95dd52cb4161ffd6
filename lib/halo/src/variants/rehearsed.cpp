#include "variants/rehearsed.hpp"

#include "variants/job_transfers.hpp"

namespace multigrain::halo::detail {
namespace {

class RehearsedCalls final : public MpiCalls {
 public:
  RehearsedCalls(Rehearsal& rehearsal, int exchange) : rehearsal_(rehearsal), exchange_(exchange) {}

  void begin() override { rehearsal_.start(exchange_); }
  /// Only a replay can tell when the messages arrive, so they are waited for as late as can be.
  bool test() override { return false; }
  void wait() override { rehearsal_.finish(exchange_); }

 private:
  Rehearsal& rehearsal_;
  int exchange_;
};

}  // namespace

std::unique_ptr<MpiCalls> rehearsed_calls(const Plan& plan, Variant variant) {
  Rehearsal& rehearsal = *plan.grid.rehearsal();
  return std::make_unique<RehearsedCalls>(rehearsal,
                                          rehearsal.add_exchange(variant, job_transfers(plan, variant)));
}

}  // namespace multigrain::halo::detail
