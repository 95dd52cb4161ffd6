#include "jacobi/solver/storage/coefficients.hpp"

namespace multigrain::jacobi {
namespace {

/// An array that the host's threads write, a band of rows at a time: in place, or on its way to the GPU.
template <class T>
class BandWriter {
 public:
  BandWriter(Buffer<T>& array, bool wanted, const BlockShape& shape, Index band_rows, Memory memory)
      : array_(array), pitch_(shape.pitch) {
    if (!wanted) return;
    array = Buffer<T>(shape.stored_rows() * pitch_, memory);
    if (memory == Memory::device) staging_ = Buffer<T>(band_rows * pitch_, Memory::pinned);
  }

  /// Row `y` of the band that starts at `y0`. If the array is not wanted, `spare`.
  std::span<T> row(Index y0, Index y, std::vector<T>& spare) const {
    if (array_.size() == 0) {
      spare.resize(pitch_);
      return spare;
    }
    return staging_.size() > 0 ? staging_.span().subspan((y - y0) * pitch_, pitch_)
                               : array_.span().subspan(y * pitch_, pitch_);
  }

  void send(Index y0, Index y1, gpu::StreamHandle stream) const {
    if (staging_.size() > 0)
      gpu::copy(array_.data() + y0 * pitch_, staging_.data(), (y1 - y0) * pitch_ * sizeof(T), stream);
  }

 private:
  Buffer<T>& array_;
  Index pitch_;
  Buffer<T> staging_;
};

}  // namespace

double Coefficients::bytes_per_node(const Plate& plate, const Kernel& kernel) {
  if (kernel.multigrid) return 1;  // its weights are dropped before the levels take their full room
  return kernel.weighted ? 1.0 + (plate.charges.empty() ? 2 : 3) * sizeof(double) : 0;
}

Coefficients::Coefficients(const Rasterizer& rasterizer, const BlockShape& shape, double unit, Memory memory,
                           gpu::StreamHandle stream) {
  const Kernel& kernel = shape.kernel;
  if (!kernel.weighted && !kernel.multigrid) return;
  const Index rows = shape.stored_rows();
  const Index band = memory == Memory::device ? shape.band_rows() : rows;
  const bool charged = !rasterizer.plate().charges.empty() && !kernel.multigrid;
  const BandWriter east(east_, kernel.weighted, shape, band, memory);
  const BandWriter north(north_, kernel.weighted, shape, band, memory);
  const BandWriter charge(charge_, charged, shape, band, memory);
  const BandWriter fixed(fixed_, true, shape, band, memory);
  const Index plate_x = shape.first_column() + shape.x_shift;
  for (Index y0 = 0; y0 < rows; y0 += band) {
    const Index y1 = std::min(y0 + band, rows);
#pragma omp parallel if ((y1 - y0) * shape.pitch > BlockShape::few_nodes)
    {
      std::vector<Label> labels(shape.pitch);
      std::vector<double> spare;
      std::vector<std::uint8_t> no_spare;
#pragma omp for
      for (Index y = y0; y < y1; ++y) {
        const Index plate_y = y - shape.lead_rows + shape.y_shift;
        rasterizer.paint(plate_x, plate_y, labels);
        std::ranges::transform(labels, fixed.row(y0, y, no_spare).begin(),
                               [](Label label) { return label != free_node; });
        if (!kernel.weighted) continue;
        const RowOfLinks row{east.row(y0, y, spare), north.row(y0, y, spare), charge.row(y0, y, spare)};
        rasterizer.weigh(plate_x, plate_y, row);
        if (charged)
          for (double& value : row.charge) value /= unit;
      }
    }
    if (memory != Memory::device) continue;
    for (const auto* writer : {&east, &north, &charge}) writer->send(y0, y1, stream);
    fixed.send(y0, y1, stream);
    gpu::synchronize(stream);
  }
}

}  // namespace multigrain::jacobi
