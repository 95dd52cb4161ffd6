#include <multigrain/rng/mrg32k3a.hpp>

namespace multigrain::rng {

MrgStreams::MrgStreams(std::uint64_t seed) {
  MrgJump unit = MrgJump::substream();
  starts_[0] = Mrg32k3a{seed}.state();
  for (int i = 1; i < 256; ++i) starts_[i] = unit(starts_[i - 1]);

  for (auto& jumps : jumps_) {
    for (int bit = 0; bit < 8; ++bit) unit = unit.then(unit);
    jumps[0] = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    for (int i = 1; i < 256; ++i) jumps[i] = jumps[i - 1].then(unit);
  }
}

}  // namespace multigrain::rng
