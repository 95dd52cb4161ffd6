#include "support/report.hpp"

#include <gmock/gmock.h>

#include <iostream>

namespace multigrain::test {
namespace {

class FailurePrinter : public testing::EmptyTestEventListener {
 public:
  explicit FailurePrinter(int rank) : rank_(rank) {}

  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (result.failed()) std::cout << "rank " << rank_ << ": " << result << std::flush;
  }

 private:
  int rank_;
};

}  // namespace

int run_tests(int argc, char** argv, int rank) {
  testing::InitGoogleMock(&argc, argv);
  if (rank != 0) {
    auto& listeners = testing::UnitTest::GetInstance()->listeners();
    delete listeners.Release(listeners.default_result_printer());
    listeners.Append(new FailurePrinter(rank));
  }
  return RUN_ALL_TESTS();
}

void announce_if_all_skipped() {
  const auto& tests = *testing::UnitTest::GetInstance();
  if (tests.skipped_test_count() == tests.test_to_run_count())
    std::cout << "All selected tests were skipped\n";
}

}  // namespace multigrain::test
