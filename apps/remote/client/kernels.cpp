#include "remote/client/kernels.hpp"

#include <fatbinary_section.h>

#include <algorithm>
#include <unordered_map>

#include "remote/client/diagnostics.hpp"
#include "remote/client/forward.hpp"
#include "remote/client/memory.hpp"
#include "remote/protocol/code_size.hpp"

namespace multigrain::remote {

struct Code {
  const char* image;
  std::string copy;
  std::map<Device*, Word> handles;
  std::map<std::string, char> named;  ///< Each gives an address to a symbol that has none.
};

namespace {

struct RemoteKernel {
  Word handle;
  std::vector<Argument> arguments;
  std::size_t argument_bytes = 0;
  Word changes = 0;
};

struct Symbol {
  Code* code;
  std::string name;
  std::map<Device*, RemoteKernel> kernels;
  std::map<Device*, Variable> variables;
};

struct SymbolTable {
  std::mutex mutex;
  std::unordered_map<Word, Symbol> symbols;
};

SymbolTable& symbol_table() {
  static SymbolTable& table = *new SymbolTable;
  return table;
}

// These three need the table's mutex.

Symbol& symbol_at(Word address, int status_if_unknown) {
  const auto found = symbol_table().symbols.find(address);
  if (found == symbol_table().symbols.end()) throw Failure{status_if_unknown};
  return found->second;
}

Word code_on(Device& device, Code& code) {
  if (const auto loaded = code.handles.find(&device); loaded != code.handles.end()) return loaded->second;
  const std::string_view image(code.image, code_size(code.image, most_code_bytes));
  for (std::size_t first = 0; first < image.size(); first += piece_bytes)
    device.link.post(AppendCode{}, image.substr(first, piece_bytes));
  const Word handle = Reader(device.link.ask(LoadCode{})).take<Word>();
  return code.handles[&device] = handle;
}

RemoteKernel& kernel_on(Device& device, Word address) {
  Symbol& symbol = symbol_at(address, cudaErrorInvalidDeviceFunction);
  if (const auto found = symbol.kernels.find(&device); found != symbol.kernels.end()) return found->second;
  const std::string reply = device.link.ask(FindKernel{code_on(device, *symbol.code)}, symbol.name);
  Reader reader(reply);
  RemoteKernel kernel{reader.take<Word>()};
  while (!reader.empty()) {
    const auto [offset, bytes] = kernel.arguments.emplace_back(reader.take<Argument>());
    kernel.argument_bytes = std::max(kernel.argument_bytes, std::size_t{offset} + bytes);
  }
  if (kernel.argument_bytes > most_argument_bytes) throw InputError("a kernel's arguments are too long");
  return symbol.kernels[&device] = std::move(kernel);
}

std::string pack_attributes(const cudaLaunchConfig_t& config, Word& count) {
  std::string bytes;
  for (const cudaLaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    const int id = attribute.id;
    if (id == cudaLaunchAttributeIgnore) continue;
    if (attribute_bytes(id) == 0) throw Unsupported("the launch attribute " + std::to_string(id));
    if (++count > most_launch_attributes) throw Failure{cudaErrorInvalidValue};
    bytes.append(bytes_of(id)).append(attribute.val.pad, attribute_bytes(id));
  }
  return bytes;
}

/// Without attributes, any grid within CUDA's limits is as good as another.
Word shape_of(const Launch& launch, std::string_view attributes, Word changes) {
  Word hash = launch.kernel;
  for (const Word word : {changes, launch.shared_bytes, Word{std::hash<std::string_view>()(attributes)}})
    mix(hash, word);
  constexpr std::array<unsigned, 3> largest_grid{0x7fffffff, 0xffff, 0xffff};
  for (int axis = 0; axis < 3; ++axis) {
    const unsigned blocks = launch.grid.at(axis);
    mix(hash, attributes.empty() && blocks >= 1 && blocks <= largest_grid.at(axis) ? 1 : blocks);
    mix(hash, launch.block.at(axis));
  }
  return hash;
}

}  // namespace

Code* add_code(const void* image, Lifetime lifetime) {
  if (image == nullptr) throw Failure{cudaErrorInvalidValue};
  const auto* bytes = static_cast<const char*>(image);
  if (std::strncmp(bytes, bytes_of(FATBINC_MAGIC).data(), sizeof(int)) == 0)
    bytes = reinterpret_cast<const char*>(static_cast<const __fatBinC_Wrapper_t*>(image)->data);
  Code* const code = new Code{bytes};
  if (lifetime == Lifetime::of_this_call)
    code->image = code->copy.assign(bytes, code_size(bytes, most_code_bytes)).data();
  return code;
}

void load_code(Code* code, Device& device) {
  const std::lock_guard lock(symbol_table().mutex);
  code_on(device, *code);
}

void remove_code(Code* code) {
  const std::unique_ptr<Code> owner(code);
  const std::lock_guard lock(symbol_table().mutex);
  std::erase_if(symbol_table().symbols, [&](const auto& entry) { return entry.second.code == code; });
  require_usable_links();
  for (const auto& [device, handle] : code->handles)
    if (open_device(device->number) == device) device->link.post(UnloadCode{handle});
}

void add_symbol(Code* code, Word address, const char* name) {
  const std::lock_guard lock(symbol_table().mutex);
  symbol_table().symbols.try_emplace(address, Symbol{code, name});
}

Word symbol_named(Code* code, const char* name) {
  if (name == nullptr) throw Failure{cudaErrorInvalidValue};
  const std::lock_guard lock(symbol_table().mutex);
  const Word address = to_word(&code->named[name]);
  symbol_table().symbols.try_emplace(address, Symbol{code, name});
  return address;
}

const char* name_of_symbol(Word address) {
  const std::lock_guard lock(symbol_table().mutex);
  return symbol_at(address, cudaErrorInvalidDeviceFunction).name.c_str();
}

Word kernel_handle(Device& device, Word kernel, KernelUse use) {
  const std::lock_guard lock(symbol_table().mutex);
  RemoteKernel& remote = kernel_on(device, kernel);
  if (use == KernelUse::changes) ++remote.changes;
  return remote.handle;
}

std::vector<Argument> arguments_of(Device& device, Word kernel) {
  const std::lock_guard lock(symbol_table().mutex);
  return kernel_on(device, kernel).arguments;
}

Variable variable_on(Device& device, Word symbol) {
  const std::lock_guard lock(symbol_table().mutex);
  Symbol& found = symbol_at(symbol, cudaErrorInvalidSymbol);
  if (!found.variables.contains(&device))
    found.variables.emplace(
        &device,
        Reader(device.link.ask(FindVariable{code_on(device, *found.code)}, found.name)).take<Variable>());
  return found.variables[&device];
}

int launch_kernel(Word kernel, const cudaLaunchConfig_t& config, void** arguments, Launch::Purpose purpose) {
  const Stream stream = stream_named(config.stream);
  if (stream.device.number != current_gpu()) throw Failure{cudaErrorInvalidResourceHandle};
  Launch launch{.purpose = purpose,
                .stream = stream.handle,
                .grid = {config.gridDim.x, config.gridDim.y, config.gridDim.z},
                .block = {config.blockDim.x, config.blockDim.y, config.blockDim.z},
                .shared_bytes = config.dynamicSmemBytes};
  std::string tail = pack_attributes(config, launch.attributes);

  std::unique_lock lock(symbol_table().mutex);
  const RemoteKernel& remote = kernel_on(stream.device, kernel);
  launch.kernel = remote.handle;
  const Word shape = shape_of(launch, tail, remote.changes);
  if (purpose != Launch::run) {
    lock.unlock();
    return Reader(stream.device.link.ask(launch, tail)).take<int>();
  }
  if (arguments == nullptr && !remote.arguments.empty()) throw Failure{cudaErrorInvalidValue};
  const std::size_t start = tail.size();
  tail.resize(start + remote.argument_bytes);
  for (const Argument& argument : remote.arguments)
    std::memcpy(&tail[start + argument.offset], *arguments++, argument.bytes);
  lock.unlock();
  stream.device.queue(launch, tail, shape);
  // That is no fault yet: the kernel may not use it, and padding may hold anything.
  if (mentions_pinned_memory(std::string_view(tail).substr(start)))
    stream.device.note_host_address(stream.handle, name_of_symbol(kernel));
  return 0;
}

void blame_mapped_memory() {
  for (Device* device : open_devices())
    if (const std::string kernel = device->kernel_with_host_address(); !kernel.empty())
      return refuse("mapped host memory, as the kernel " + kernel + " was given,",
                    "copy it with cudaMemcpyAsync");
  tell("a kernel has used an illegal address; a remote GPU reaches neither host memory nor another GPU's");
}

}  // namespace multigrain::remote
