#include "remote/server/loaded_code.hpp"

#include <cuda.h>
#include <fatbinary_section.h>

#include <utility>

#include "remote/protocol/code_size.hpp"
#include "remote/server/libraries.hpp"

namespace multigrain::remote {

void LoadedCode::append(std::string_view piece) {
  if (pieces_.size() + piece.size() > most_code_bytes) throw InputError("GPU code exceeds 2 GiB");
  pieces_ += piece;
}

Word LoadedCode::load() {
  std::string image = std::exchange(pieces_, {});
  code_size(image.data(), image.size());
  // The driver would follow the pointers in it.
  if (image.starts_with(bytes_of(FATBINC_MAGIC))) throw InputError("GPU code is still in its wrapper");
  image.reserve(sizeof(std::string));  // so that it stays in place when it is moved
  cudaLibrary_t library = nullptr;
  check(cudaLibraryLoadData(&library, image.data(), nullptr, nullptr, 0, nullptr, nullptr, 0));
  return codes_.emplace(handles_.next(), Code{std::move(image), {library, cudaLibraryUnload}, {}})
      .first->first;
}

void LoadedCode::unload(Word code) {
  for (const Word address : find(codes_, code).variables) memory_.remove_variable(address);
  std::erase_if(kernels_, [&](const auto& entry) { return entry.second.code == code; });
  codes_.erase(code);
}

std::string LoadedCode::find_kernel(Word code, const std::string& name) {
  Kernel kernel{.code = code};
  check(cudaLibraryGetKernel(&kernel.real, find(codes_, code).library.get(), name.c_str()));
  const Word handle = handles_.next();
  std::string reply(bytes_of(handle));
  const auto ask_driver = MULTIGRAIN_DRIVER(cuKernelGetParamInfo);
  for (std::size_t offset = 0, bytes = 0;;) {
    const CUresult status = ask_driver(kernel.real, kernel.arguments.size(), &offset, &bytes);
    if (status == CUDA_ERROR_INVALID_VALUE) break;  // past the last
    check(status);
    reply += bytes_of(kernel.arguments.emplace_back(
        Argument{static_cast<std::uint32_t>(offset), static_cast<std::uint32_t>(bytes)}));
  }
  kernels_.emplace(handle, std::move(kernel));
  return reply;
}

Variable LoadedCode::find_variable(Word code, const std::string& name) {
  Code& holder = find(codes_, code);
  void* address = nullptr;
  std::size_t bytes = 0;
  check(cudaLibraryGetGlobal(&address, &bytes, holder.library.get(), name.c_str()));
  memory_.add_variable(holder.variables.emplace_back(to_word(address)), bytes);
  return {to_word(address), bytes};
}

cudaLaunchAttribute LoadedCode::take_attribute(Reader& tail) const {
  const int id = tail.take<int>();
  if (attribute_bytes(id) == 0) throw InputError("a launch has an unknown attribute");
  cudaLaunchAttribute attribute{.id = static_cast<cudaLaunchAttributeID>(id)};
  tail.bytes(attribute_bytes(id)).copy(attribute.val.pad, attribute_bytes(id));
  const auto translate = [&](cudaEvent_t& event) { event = handles_.event(to_word(event)); };
  if (id == cudaLaunchAttributeProgrammaticEvent) translate(attribute.val.programmaticEvent.event);
  if (id == cudaLaunchAttributeLaunchCompletionEvent) translate(attribute.val.launchCompletionEvent.event);
  return attribute;
}

std::string LoadedCode::launch(const Launch& launch, Reader& tail) {
  if (launch.attributes > most_launch_attributes || launch.purpose > Launch::size_cluster)
    throw InputError("a launch is malformed");
  const Kernel& kernel = find(kernels_, launch.kernel);
  std::vector<cudaLaunchAttribute> attributes(launch.attributes);
  for (cudaLaunchAttribute& attribute : attributes) attribute = take_attribute(tail);
  const cudaLaunchConfig_t config{.gridDim = {launch.grid[0], launch.grid[1], launch.grid[2]},
                                  .blockDim = {launch.block[0], launch.block[1], launch.block[2]},
                                  .dynamicSmemBytes = launch.shared_bytes,
                                  .stream = handles_.stream(launch.stream),
                                  .attrs = attributes.data(),
                                  .numAttrs = static_cast<unsigned>(attributes.size())};
  if (launch.purpose != Launch::run) {
    tail.finish();
    int answer = 0;
    check((launch.purpose == Launch::count_clusters
               ? cudaOccupancyMaxActiveClusters
               : cudaOccupancyMaxPotentialClusterSize)(&answer, kernel.real, &config));
    return std::string(bytes_of(answer));
  }

  const std::string_view block = tail.rest();
  std::vector<void*> arguments;
  std::size_t end = 0;
  for (const Argument& argument : kernel.arguments)
    end = std::max<std::size_t>(end, argument.offset + argument.bytes);
  if (block.size() != end) throw InputError("a launch's arguments do not have the kernel's size");
  for (const Argument& argument : kernel.arguments)
    arguments.push_back(const_cast<char*>(block.data()) + argument.offset);
  check(cudaLaunchKernelExC(&config, kernel.real, arguments.data()));
  return {};
}

}  // namespace multigrain::remote
