#include <multigrain/halo/gather.hpp>
#include <multigrain/io/reader.hpp>

#include <algorithm>
#include <cstring>

#include "contents.hpp"

namespace multigrain::io {
namespace {

/// Another program's names for the dimensions will do. But the same names in another order, or faces in place
/// of cells, mean another shape even where the lengths agree.
bool same_shape(const std::vector<Dimension>& stored, const std::vector<Dimension>& wanted) {
  const std::string ending(detail::face_ending);
  const auto alike = [&](const Dimension& a, const Dimension& b) {
    return a.length == b.length && a.name != b.name + ending && b.name != a.name + ending;
  };
  return std::ranges::equal(stored, wanted, alike) &&
         (stored == wanted || !std::ranges::is_permutation(stored, wanted));
}

void check_stored(const Reader& file, const Declaration& wanted, Index record) {
  const Declaration& stored = file.declaration(wanted.name);
  const bool fits = same_shape(stored.dimensions, wanted.dimensions);
  if (!fits || stored.type != wanted.type)
    file.refuse("it has " + stored.text() + ", but the program has " + wanted.text() +
                (fits ? "; load it into that type" : "; use the same grid, staggering and components"));
  // This library's own files hold the values as the program had them, whatever the attributes say.
  if (file.numbers("", detail::format_name).empty() && (!file.numbers(wanted.name, "scale_factor").empty() ||
                                                        !file.numbers(wanted.name, "add_offset").empty()))
    file.refuse("its " + wanted.name + " is packed with scale_factor or add_offset; unpack it first");
  if (stored.has_records && (record >= file.records() || record < -file.records()))
    file.refuse("it has " + std::to_string(file.records()) + " records, so there is no record " +
                std::to_string(record));
}

void load_item(const Reader& file, const halo::Grid& grid, const detail::Item& item, Index record,
               gpu::StreamHandle stream) {
  const std::string& name = item.declared.name;
  const Type type = item.declared.type;
  const std::vector<Index> outer(file.declaration(name).has_records ? 1 : 0,
                                 record < 0 ? record + file.records() : record);
  if (item.number != nullptr)
    return file.read(name, Hyperslab::of(outer, {}, 0), type, [&](const Hyperslab&, const void* value) {
      std::memcpy(item.number, value, bytes_of(type));
    });
  for (Index n = 0; n < item.components(); ++n)
    file.read(name, item.block(grid, outer, n), type, [&](const Hyperslab& part, const void* values) {
      halo::copy_in(grid, item.field, part.box(grid.dimensions()), item.first_component + n, values, stream);
    });
}

}  // namespace

void load(const std::string& path, const halo::Grid& grid, const Variables& variables, const Options& options,
          gpu::StreamHandle stream) {
  detail::check_options(path, grid, options);
  const std::vector<detail::Item> items = detail::items_of(path, grid, variables, options);
  agree(grid.comm(), [&] {
    for (const Variable& variable : variables)
      if (variable.is_const)
        throw InputError(path + ": cannot load '" + variable.name + "' into a constant or a temporary");
  });
  Reader file(grid.comm(), path);
  try {
    detail::check_format(file);
    for (const detail::Item& item : items) check_stored(file, item.declared, options.record);
  } catch (const InputError&) {
    file.close();  // all ranks are here, since they hold one header
    throw;
  }
  for (const detail::Item& item : items) load_item(file, grid, item, options.record, stream);
  file.close();
}

}  // namespace multigrain::io
