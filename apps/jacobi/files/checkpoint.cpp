#include "jacobi/files/checkpoint.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <multigrain/core/error.hpp>

#include "common/checkpoint/checkpoint_file.hpp"
#include "common/solver/fingerprint.hpp"
#include "jacobi/kernels/area_box.hpp"
#include "jacobi/solver/band.hpp"

namespace multigrain::jacobi {
namespace {

struct ShapeInWords {
  std::string operator()(const Rectangle& shape) const {
    return fmt::format("rectangle [{}, {}, {}, {}]", shape.x0, shape.y0, shape.x1, shape.y1);
  }
  std::string operator()(const Circle& shape) const {
    return fmt::format("{}circle [{}, {}, {}]", shape.inverted ? "inverted " : "", shape.x, shape.y,
                       shape.radius);
  }
  std::string operator()(const Polygon& shape) const {
    std::vector<double> numbers;
    for (const Point& corner : shape.corners) numbers.insert(numbers.end(), {corner.x, corner.y});
    return fmt::format("{}polygon of {} corners and digest {:016x}", shape.inverted ? "inverted " : "",
                       shape.corners.size(), app::fingerprint_of_all(numbers));
  }
  std::string operator()(const Image& shape) const {
    return fmt::format("image {}x{} of digest {:016x}", shape.width, shape.height,
                       app::fingerprint_of_all(shape.pixels));
  }
};

/// A line for each item: its shape, and what `value_of` says of it.
template <class Items, class ValueOf>
std::string in_words(const Items& items, ValueOf value_of) {
  std::vector<std::string> lines;
  for (const auto& item : items) lines.push_back(std::visit(ShapeInWords{}, item.shape) + value_of(item));
  return lines.empty() ? "none" : fmt::format("{}", fmt::join(lines, "\n"));
}

/// Names and probes have no bearing on the field, so they may change.
app::CheckpointHeader header_of(const Block& block, IterationState& state, double& offset) {
  const Plate& plate = block.plate();
  std::vector<std::string> edges;
  for (int side = 0; side < Edges::count; ++side) {
    const std::optional<double>& edge = plate.edges[side];
    edges.push_back(
        fmt::format("{} = {}", Edges::names.at(side), edge ? fmt::to_string(*edge) : "insulating"));
  }
  const auto potential = [](const Electrode& electrode) {
    return electrode.floating ? ", floating" : fmt::format(" at {}", electrode.potential);
  };
  const auto value = [](const Region& region) { return fmt::format(" with {}", region.value); };
  return {.driver = "jacobi",
          .format = 3,
          .identity = {{"size", fmt::format("{}x{}", plate.nx, plate.ny)},
                       {"precision", block.shape().kernel.single ? "single" : "double"},
                       {"method", method_name(block.shape().kernel)},
                       {"width", fmt::format("{}", plate.width)},
                       {"edge", fmt::format("{}", fmt::join(edges, "\n"))},
                       {"electrode", in_words(plate.electrodes, potential)},
                       {"dielectric", in_words(plate.dielectrics, value)},
                       {"charge", in_words(plate.charges, value)}},
          .remedy = "restart with the same plate, --size, --precision and --method",
          .scalars = {{"sweeps", &state.sweeps},
                      {"round_start", &state.round_start},
                      {"bound", &state.bound},
                      {"best_bound", &state.best},
                      {"idle_rounds", &state.idle_rounds},
                      {"tolerance", &state.tolerance},
                      {"aim", &state.aim},
                      {"offset", &offset}}};
}

/// Takes out what a file of an earlier format lacks.
void go_back_to_format_of(const io::Reader& file, const Plate& plate, app::CheckpointHeader& header) {
  const std::vector<double> format = file.numbers("", "multigrain_format");
  if (format != std::vector{1.0} && format != std::vector{2.0}) return;
  const auto drop = [](auto& named, std::string_view name) {
    std::erase_if(named, [&](const auto& item) { return item.first == name; });
  };
  if (format == std::vector{1.0}) drop(header.scalars, "offset");
  drop(header.identity, "dielectric");
  drop(header.identity, "charge");
  if (file.text("", app::driver_attribute) == header.driver &&
      !(plate.dielectrics.empty() && plate.charges.empty()))
    file.refuse("written for a plate without dielectrics or charge; " + header.remedy);
}

std::uint64_t fingerprint_of_band(const Plate& plate, int age, const Rect& area,
                                  const std::vector<double>& values) {
  std::uint64_t sum = 0;
#pragma omp parallel for reduction(+ : sum)
  for (Index y = 0; y < area.height(); ++y)
    for (Index x = 0; x < area.width(); ++x)
      sum += app::fingerprint(values[y * area.width() + x],
                              (age * plate.ny + area.y0 + y) * plate.nx + area.x0 + x);
  return sum;
}

/// Turns values that were stored in another encoding into the block's, and sets its fixed nodes, since the
/// writer's shapes may have held fewer. Returns how many values that changes.
Index adapt_band(const Block& block, const Encoding& saved, const Rect& area, std::vector<double>& values) {
  const Encoding& own = block.encoding();
  Index changes = 0;
#pragma omp parallel for reduction(+ : changes)
  for (Index y = area.y0; y < area.y1; ++y) {
    std::vector<Label> labels(area.width());
    block.rasterizer().paint(area.x0, y, labels);
    for (Index i = 0; i < area.width(); ++i) {
      double& value = values[(y - area.y0) * area.width() + i];
      const double before = value;
      if (labels[i] != free_node)
        value = own.encode(block.rasterizer().potential(labels[i], area.x0 + i, y));
      else if (saved.offset() != own.offset())
        value = own.encode(saved.decode(value));
      changes += value != before ? 1 : 0;
    }
  }
  return changes;
}

}  // namespace

// The values are those that the sweeps work on, since decoding them as potentials would round.
void write_checkpoint(const app::CheckpointTarget& target, const Relaxation& field, IterationState state) {
  using io::Type;
  const Block& block = field.block();
  const BlockShape& shape = block.shape();
  double offset = block.encoding().offset();
  app::CheckpointWriter writer(field.grid().comm(), target, header_of(block, state, offset));
  io::Writer& file = writer.file();
  const int variable =
      file.variable("field", shape.kernel.single ? Type::float32 : Type::float64,
                    {file.dimension("age", shape.kernel.ages()), file.dimension("y", block.plate().ny),
                     file.dimension("x", block.plate().nx)});
  std::uint64_t sum = 0;
  std::vector<double> values;
  const std::vector<Rect> areas = band_areas(field);
  for (int age = shape.kernel.ages() - 1; age >= 0; --age) {
    const bool stored = field.store(age);
    for (const Rect& area : areas) {
      values.assign(area.nodes(), 0);
      if (stored && !area.empty()) block.save(age, shape.in_arrays(area), values.data());
      sum += fingerprint_of_band(block.plate(), age, area, values);
      file.write(variable, {age}, box_of(area), values.data());
    }
  }
  writer.finish(sum);
}

Method method_of_checkpoint(const std::string& path) {
  try {
    const auto* const found = std::ranges::find(method_names, io::Reader(path).text("", "method"));
    return found == method_names.end() ? Method::automatic
                                       : static_cast<Method>(found - method_names.begin());
  } catch (const InputError&) {
    return Method::automatic;
  }
}

IterationState read_checkpoint(const std::string& path, Relaxation& field) {
  const MPI_Comm comm = field.grid().comm();
  Block& block = field.block();
  if (field.kernel().multigrid) field.spectrum();  // while the field is still free to be its scratch
  const std::vector<Rect> areas = band_areas(field);
  IterationState state;
  std::uint64_t imbalance = 0;
  Index changes = 0;
  std::optional<io::Reader> file;
  double offset = 0;
  agree(comm, [&] {
    file.emplace(path);
    app::CheckpointHeader header = header_of(block, state, offset);
    go_back_to_format_of(*file, block.plate(), header);
    const std::uint64_t sum_of_fields = header.read(*file);
    if (!std::isfinite(offset)) file->refuse(app::damaged_checkpoint);
    if (rank_of(comm) == 0) imbalance -= sum_of_fields;
  });
  const Encoding saved(block.plate(), field.kernel().single, offset);
  for (int age = field.kernel().ages() - 1; age >= 0; --age) {
    agree(comm, [&] {
      for (const Rect& area : areas) {
        if (area.empty()) continue;
        auto values = file->read("field", io::Hyperslab::of({age}, box_of(area), 2));
        imbalance += fingerprint_of_band(block.plate(), age, area, values);
        if (age == 0 || !field.kernel().multigrid) changes += adapt_band(block, saved, area, values);
        block.restore(age, block.shape().in_arrays(area), values.data());
      }
    });
    field.load(age);
  }
  global_sum(comm, std::span(&imbalance, 1));
  if (imbalance != 0) throw InputError(path + ": " + app::damaged_checkpoint);
  return global_max(comm, static_cast<double>(changes)) > 0 ? state.unplanned() : state;
}

}  // namespace multigrain::jacobi
