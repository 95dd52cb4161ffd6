#include <gtest/gtest.h>
#include <multigrain/meter/site.hpp>

namespace multigrain::meter {
namespace {

TEST(Site, ModelsOnlyWhatHasNoSensor) {
  Energy energy{{{"n1", "cpu", Kind::cpu, Origin::unavailable, 0, "RAPL: stood still"},
                 {"n1", "GPU-a", Kind::gpu, Origin::measured, 500},
                 {"n1", "GPU-b", Kind::gpu}}};
  model_node(energy.parts, {.cpu_idle_w = 40, .core_busy_w = 5, .gpu_busy_w = 300, .rest_w = 10}, 2, 4);
  EXPECT_DOUBLE_EQ(energy.joules().value_or(0), (40 + 4 * 5) * 2 + 500 + 300 * 2 + 10 * 2);
  EXPECT_EQ(energy.parts.at(0).origin, Origin::modelled);
  EXPECT_EQ(energy.parts.at(0).note, "from the cluster file, since RAPL: stood still");
  EXPECT_EQ(energy.parts.at(1).origin, Origin::measured);
  EXPECT_TRUE(energy.complete());
}

TEST(Site, ChargesSwitchPortsCoolingAndPrices) {
  const Site site{.nodes = {{.hosts = "gpu*", .price_per_hour = 3}, {.price_per_hour = 1}},
                  .switch_w = 100,
                  .switch_ports = 10,
                  .pue = 1.5,
                  .price_per_kwh = 0.5};
  Energy energy{{{"gpu1", "cpu", Kind::cpu, Origin::measured, 2'328'000}}};
  model_shared_parts(energy, site, 3600, 2);
  EXPECT_DOUBLE_EQ(energy.joules().value_or(0), 3.6e6);  // (2,328,000 + 20 W for an hour) * 1.5
  EXPECT_DOUBLE_EQ(cost_of(energy, site, 3600, {"gpu1", "n2"}).value_or(0), 0.5 + 3 + 1);
  EXPECT_FALSE(cost_of(energy, {}, 3600, {"gpu1"}).has_value());
}

TEST(Site, GivesNeitherAWholeEnergyNorACostForAHostThatItLacks) {
  const Site site{.nodes = {{.hosts = "gpu*", .rest_w = 50, .price_per_hour = 3}}};
  for (const std::string host : {"gpu1", "n2"}) {
    Energy energy{{{host, "package-0", Kind::cpu, Origin::measured, 500}}};
    model_host(energy.parts, site, host, 1, 1);
    EXPECT_EQ(energy.complete(), host == "gpu1");
    EXPECT_EQ(cost_of(energy, site, 1, {"gpu2", host}).has_value(), host == "gpu1");
  }
}

TEST(Site, ChargesARemoteGpuAtThePriceOfItsServersNode) {
  const Site site{.nodes = {{.hosts = "gpu1", .price_per_hour = 3, .gpu_price_per_hour = 5},
                            {.hosts = "cpu*", .price_per_hour = 1}}};
  const auto on = [](const std::string& server) {
    return Energy{{{.host = server, .kind = Kind::gpu, .remote = true}}};
  };
  EXPECT_DOUBLE_EQ(cost_of(on("gpu1:7460"), site, 3600, {"cpu7"}).value_or(0), 1 + 5);
  EXPECT_FALSE(cost_of(on("gpu2:7460"), site, 3600, {"cpu7"}).has_value());
}

TEST(Site, GivesNoCostIfPricedEnergyIsIncomplete) {
  const Energy energy{{{"n1", "cpu", Kind::cpu}, {"n1", "GPU-a", Kind::gpu, Origin::measured, 500}}};
  Site site{.nodes = {{.price_per_hour = 3}}};
  EXPECT_DOUBLE_EQ(cost_of(energy, site, 3600, {"n1"}).value_or(0), 3);
  site.price_per_kwh = 0.5;
  EXPECT_FALSE(cost_of(energy, site, 3600, {"n1"}).has_value());
}

}  // namespace
}  // namespace multigrain::meter
