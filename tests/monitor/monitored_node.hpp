#pragma once

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "meter/sensor_tree.hpp"
#include "support/command.hpp"

namespace multigrain::monitor {

using nlohmann::json;
using test::Words;
using test::operator+;
using testing::HasSubstr;

/// A node with one package, whose counter the monitored shell command can set by calling `burn JOULES`.
class Monitor : public testing::Test {
 protected:
  Monitor() { tree_.add("intel-rapl:0", "package-0"); }

  [[nodiscard]] Words command(const std::string& script, const Words& flags = {}) const {
    const std::string burn = R"(burn() { echo "$1"000000 >"$0.$$" && mv "$0.$$" "$0"; }; )";
    return Words{test::program("mg-monitor"), "--sysfs", tree_.options().sysfs, "--json",
                 out_.path("run.json")} +
           flags + Words{"--", "sh", "-c", burn + script, tree_.counter("intel-rapl:0")};
  }
  [[nodiscard]] json record() const { return json::parse(out_.read("run.json")); }

  test::SensorTree tree_;
  test::Scratch out_;
};

}  // namespace multigrain::monitor
