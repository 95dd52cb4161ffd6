// The large products run on a stream of their own. All else is on the path to the next panel, and runs on an
// urgent stream, whose blocks take the multiprocessors as the product's blocks leave them.
#include <multigrain/core/cuda_check.cuh>
#include <multigrain/core/device_attribute.cuh>

#include <array>

#include "linpack/kernels/cublas.hpp"
#include "linpack/kernels/gpu_kernels.cuh"
#include "linpack/kernels/gpu_strip.cuh"
#include "linpack/kernels/triangle.hpp"

namespace multigrain::linpack {
namespace {

class GpuBackend final : public Backend {
 public:
  GpuBackend() {
    if (gpu::device_attribute(cudaDevAttrCooperativeLaunch) == 0) return;
    constexpr int static_bytes = 1024;  // the kernel's own arrays
    strip_bytes_ = gpu::device_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - static_bytes;
    gpu::check(
        cudaFuncSetAttribute(factor_strip_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, strip_bytes_),
        "cudaFuncSetAttribute");
  }

  [[nodiscard]] Memory memory() const override { return Memory::device; }
  [[nodiscard]] std::string library() const override { return "cuBLAS"; }

  void drain() override { gpu::synchronize(urgent_.get()); }
  void copy(void* to, const void* from, Index bytes) override {
    if (bytes > 0) gpu::copy(to, from, bytes, urgent_.get());
  }

  void reorder(const View& to, const View& from) override {
    launch(reorder_kernel, divide_up(from.rows, warp_lanes) * divide_up(from.columns, warp_lanes),
           plain_threads, to, from);
  }

  void copy_rows(const Rows& to, const Rows& from, Index count) override {
    const Index row_blocks = divide_up(from.of.columns, copied_by_block);
    launch(copy_rows_kernel, count * row_blocks, plain_threads, to, from, static_cast<unsigned>(row_blocks));
  }

  void generate(const Layout& layout, const View& matrix) override {
    launch(generate_kernel, layout.rows, plain_threads, layout.down, layout.across, layout.problem.n, matrix);
  }

  void multiply_system(const Layout& layout, const double* x, double* products, double* magnitudes) override {
    launch(multiply_system_kernel, layout.rows, warp_lanes, layout.down, layout.across, layout.problem.n, x,
           products, magnitudes);
  }

  void subtract_product(const Product& product) override {
    if (!product.c.empty()) urgent_blas_.subtract_product(product);
  }
  void solve_lower(const View& lower, const View& sides) override {
    if (sides.empty()) return;
    if (!sides.by_rows()) return urgent_blas_.solve_lower(lower, sides);
    solve_by_halves(lower, sides, substituted_rows, urgent_blas_,
                    [this](const View& corner, const View& rows) {
                      launch(substitute_kernel, divide_up(rows.columns, substitute_threads),
                             substitute_threads, corner, rows);
                    });
  }
  void negated_product(const View& matrix, const double* x, double* y) override {
    urgent_blas_.negated_product(matrix, x, y);
  }
  void solve_upper(const View& upper, double* x) override { urgent_blas_.solve_upper(upper, x); }

  void overlap(const Product& product, const std::function<void()>& work, Transfer& transfer) override {
    if (product.c.empty()) return work();
    ready_.record(urgent_.get());
    ready_.enqueue_wait(bulk_.get());
    bulk_blas_.subtract_product(product);
    done_[0].record(bulk_.get());
    work();
    transfer.finish();
    done_[0].enqueue_wait(urgent_.get());
    // The host stays one product ahead: the GPU never runs dry, and progress and stops are timely.
    std::swap(done_[0], done_[1]);
    done_[0].synchronize();
  }

  void offer_pivot(const View& panel, Index column, Index first_row, double* offer) override {
    launch(offer_pivot_kernel, 1, search_threads, panel, column, first_row, offer);
  }

  void eliminate(const Strip& strip, Index column, const double* pivot_row, Index vacated) override {
    const View& panel = strip.panel;
    launch(place_pivot_kernel, divide_up(panel.columns, plain_threads), plain_threads, panel, column,
           pivot_row, vacated);
    launch(eliminate_kernel, divide_up(panel.rows - column - 1, plain_threads), plain_threads,
           panel.rows_in(column, panel.rows).columns_in(column, strip.end));
  }

  [[nodiscard]] Index whole_strip_width(Index rows) const override {
    Index width = widest_strip;
    while (width > 0 && divide_up(rows, multiprocessors_) * strip_row_bytes(width) > strip_bytes_) width /= 2;
    return width;
  }

  void factor_strip(const Strip& strip, double* pivots) override {
    // A row for each thread. A short strip still gets enough blocks to share the swaps beside it.
    constexpr Index fewest_blocks = 16;
    const Index rows = strip.panel.rows - strip.begin, row_bytes = strip_row_bytes(strip.end - strip.begin);
    const Index preferred = std::min<Index>(strip_threads, strip_bytes_ / row_bytes);
    const Index blocks = std::min(std::max(divide_up(rows, preferred), fewest_blocks), multiprocessors_);
    auto block_rows = static_cast<int>(divide_up(rows, blocks));
    Strip argument = strip;
    StripOffer* offers = offers_.data();
    std::array<void*, 4> arguments{&argument, &block_rows, &offers, &pivots};
    gpu::check(cudaLaunchCooperativeKernel(factor_strip_kernel, blocks, strip_threads, arguments.data(),
                                           block_rows * row_bytes, urgent_.get()),
               "cudaLaunchCooperativeKernel");
  }

  void trace_pivots(const double* pivots, Index count, Index* sources, Index* displaced) override {
    launch(trace_pivots_kernel, divide_up(count, warp_lanes), warp_lanes, pivots, static_cast<int>(count),
           sources, displaced);
  }

 private:
  template <class... Arguments>
  void launch(void (*kernel)(Arguments...), Index blocks, int threads,
              std::type_identity_t<Arguments>... arguments) {
    if (blocks <= 0) return;
    kernel<<<static_cast<unsigned>(blocks), threads, 0, urgent_.get()>>>(arguments...);
    gpu::check_launch("a kernel of the factorisation");
  }

  gpu::Stream urgent_{gpu::Priority::high}, bulk_;
  Cublas urgent_blas_{urgent_.get()}, bulk_blas_{bulk_.get()};
  gpu::Event ready_;
  std::array<gpu::Event, 2> done_;
  Index multiprocessors_ = gpu::device_attribute(cudaDevAttrMultiProcessorCount);
  int strip_bytes_ = 0;  ///< The shared memory that a block has for its rows of a strip.
  Buffer<StripOffer> offers_{2 * multiprocessors_, Memory::device};
};

}  // namespace

std::unique_ptr<Backend> make_gpu_backend() { return std::make_unique<GpuBackend>(); }

}  // namespace multigrain::linpack
