#include <multigrain/io/io.h>
#include <multigrain/core/thread_guard.hpp>
#include <multigrain/halo/c_bridge.hpp>

#include <span>

#include "contents.hpp"

struct mg_io_output {
  multigrain::io::Output output;
  multigrain::halo::Grid grid;
};

namespace multigrain::io {
namespace {

using halo::detail::grid_of;
using halo::detail::status_for_c;

std::string text_from_c(const char* text, const std::string& what) {
  if (text == nullptr) throw InputError("io: " + what + " is null");
  return text;
}

template <class T>
std::span<const T> span_from_c(const T* first, Index count, const std::string& what) {
  if (count < 0 || (count > 0 && first == nullptr))
    throw InputError("io: the " + what + " are null, or their count is negative");
  return {first, static_cast<std::size_t>(count)};
}

Variable variable_from_c(const halo::Grid& grid, const mg_io_variable& in) {
  const std::string name = text_from_c(in.name, "a variable's name");
  if ((in.field == nullptr) == (in.value == nullptr))
    throw InputError("io: the variable '" + name + "' needs either a field or a value");
  if (in.field != nullptr) return {name, halo::detail::field_of(grid, *in.field)};
  if (in.number == MG_HALO_COMPLEX64 || in.number == MG_HALO_COMPLEX128)
    throw InputError("io: the variable '" + name + "' is a complex value; give its parts as two");
  return {name, in.number == 0 ? Type::float64 : detail::type_of(halo::detail::number_of_constant(in.number)),
          in.value};
}

Options options_from_c(const mg_io_options& in) {
  if (in.record < 0) throw InputError("io: records count from 1, and 0 is the last");
  Options options{
      .single_precision = in.single_precision != 0, .append = in.append != 0, .record = in.record - 1};
  for (int axis = 0; axis < 3; ++axis) {
    if (in.spacing[axis] != 0) options.spacing[axis] = in.spacing[axis];
    options.origin[axis] = in.origin[axis];
    if (in.coordinates[axis] != nullptr && in.coordinate_counts[axis] == 0)
      throw InputError("io: give the number of coordinates in coordinate_counts");
    const auto positions = span_from_c(in.coordinates[axis], in.coordinate_counts[axis], "coordinates");
    options.coordinates[axis].assign(positions.begin(), positions.end());
    if (in.axes[axis] != nullptr) options.axes[axis] = in.axes[axis];
  }
  for (const mg_io_attribute& one : span_from_c(in.attributes, in.attribute_count, "attributes")) {
    const std::string name = text_from_c(one.name, "an attribute's name");
    options.attributes.push_back(one.text != nullptr ? Attribute(name, one.text)
                                                     : Attribute(name, one.value));
  }
  return options;
}

/// A call's arguments. Construction is collective, so that all ranks refuse what one gave wrongly.
struct Request {
  Request(const halo::Grid& grid, const char* in_path, const mg_io_variable* in_variables, int count,
          const mg_io_options* in_options) {
    multigrain::detail::check_mpi_thread();
    agree(grid.comm(), [&] {
      path = text_from_c(in_path, "the path");
      for (const mg_io_variable& one : span_from_c(in_variables, count, "variables"))
        variables.push_back(variable_from_c(grid, one));
      if (in_options != nullptr) options = options_from_c(*in_options);
    });
  }

  std::string path;
  Variables variables;
  Options options;
};

/// `use` is save or load.
int with_file(decltype(save)& use, const char* path, const mg_halo_grid* grid,
              const mg_io_variable* variables, int count, const mg_io_options* options, void* stream) {
  return status_for_c([&] {
    const Request request(grid_of(grid), path, variables, count, options);
    use(request.path, grid_of(grid), request.variables, request.options,
        static_cast<gpu::StreamHandle>(stream));
  });
}

}  // namespace

// With C linkage these are the header's functions, whatever the namespace.
extern "C" {

int mg_io_save(const char* path, const mg_halo_grid* grid, const mg_io_variable* variables, int count,
               const mg_io_options* options, void* stream) {
  return with_file(save, path, grid, variables, count, options, stream);
}

int mg_io_load(const char* path, const mg_halo_grid* grid, const mg_io_variable* variables, int count,
               const mg_io_options* options, void* stream) {
  return with_file(load, path, grid, variables, count, options, stream);
}

int mg_io_output_create(const char* path, const mg_halo_grid* grid, const mg_io_options* options,
                        mg_io_output** output) {
  return status_for_c([&] {
    if (output == nullptr) throw InputError("io: the place for the output's handle is null");
    *output = nullptr;
    const Request request(grid_of(grid), path, nullptr, 0, options);
    *output = new mg_io_output{{request.path, grid_of(grid), request.options}, grid_of(grid)};
  });
}

int mg_io_output_write(mg_io_output* output, double time, const mg_io_variable* variables, int count,
                       void* stream) {
  return status_for_c([&] {
    if (output == nullptr) throw InputError("io: the output was never created");
    const Request request(output->grid, "", variables, count, nullptr);
    output->output.write(time, request.variables, static_cast<gpu::StreamHandle>(stream));
  });
}

void mg_io_output_destroy(mg_io_output* output) { delete output; }

}  // extern "C"
}  // namespace multigrain::io
