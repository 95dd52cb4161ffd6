#include "remote/client/memory.hpp"

#include <unistd.h>

#include "remote/protocol/address_ranges.hpp"

namespace multigrain::remote {
namespace {

enum class Origin { allocation, variable, pinned, registered };

struct Range {
  Word bytes;
  Origin origin;
  int gpu = 0;
};

struct AddressBook {
  std::mutex mutex;
  std::map<Word, Range> ranges;
  std::map<Word, int> variable_pages;  ///< With the GPU that each is reserved for.
  std::optional<FreeRanges> pinned;
  std::atomic<bool> has_registered = false;  ///< Ever. Until then, a launch looks up none of its arguments.
};

AddressBook& address_book() {
  static AddressBook& book = *new AddressBook;
  return book;
}

Word page_bytes() { return sysconf(_SC_PAGESIZE); }

void enter(Word address, const Range& range) {
  const std::lock_guard lock(address_book().mutex);
  address_book().ranges[address] = range;
}

Range remove_range(Word address, Origin origin, int status_if_unknown) {
  AddressBook& book = address_book();
  const std::lock_guard lock(book.mutex);
  const auto found = book.ranges.find(address);
  if (found == book.ranges.end() || found->second.origin != origin) throw Failure{status_if_unknown};
  return book.ranges.extract(found).mapped();
}

std::optional<Range> range_at(Word address, Word bytes) {
  const std::lock_guard lock(address_book().mutex);
  const Range* range = range_holding(address_book().ranges, address, bytes);
  return range != nullptr ? std::optional(*range) : std::nullopt;
}

bool is_in_pinned_window(Word address) { return address - pinned_window < window_bytes; }

bool remap(Word address, Word bytes, int protection) {
  return mmap(from_word<void*>(address), bytes, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
         MAP_FAILED;
}

}  // namespace

void await_all_downloads(Word address, Word bytes) {
  for (Device* device : open_devices()) device->link.await_downloads(address, bytes);
}

bool mentions_pinned_memory(std::string_view bytes) {
  AddressBook& book = address_book();
  const std::lock_guard lock(book.mutex);
  Reader words(bytes);
  for (std::size_t left = bytes.size() / sizeof(Word); left > 0; --left) {
    const Word word = words.take<Word>();
    const Range* range = book.has_registered ? range_holding(book.ranges, word, 1) : nullptr;
    if (is_in_pinned_window(word) || (range != nullptr && range->origin == Origin::registered)) return true;
  }
  return false;
}

int gpu_of_address(Word address) {
  if (const Word gpu = (address - window_of(0)) / window_bytes;
      gpu < most_gpus && open_device(static_cast<int>(gpu)) != nullptr)
    return static_cast<int>(gpu);
  const std::optional<Range> range = range_at(address, 1);
  return range && range->origin == Origin::variable ? range->gpu : -1;
}

Place place_of(Word address, Word bytes) {
  if (const std::optional<Range> range = range_at(address, bytes))
    return {range->origin <= Origin::variable ? Space::device : Space::pinned, range->gpu};
  if (address == 0 || address + bytes < address || is_in_pinned_window(address) ||
      gpu_of_address(address) >= 0)
    throw Failure{cudaErrorInvalidValue};
  return {};
}

Word allocate_on(Device& device, Word bytes) {
  if (bytes == 0) return 0;
  const Word address = Reader(device.link.ask(Allocate{bytes})).take<Word>();
  if (gpu_of_address(address) != device.number) throw InputError("an allocation lies outside its window");
  enter(address, {bytes, Origin::allocation, device.number});
  return address;
}

void free_on_device(Word address) {
  device_numbered(remove_range(address, Origin::allocation, cudaErrorInvalidValue).gpu)
      .link.ask(Free{address});
}

void reset_device(int gpu) {
  Device* const device = open_device(gpu);
  std::vector<Word> allocations;
  {
    const std::lock_guard lock(address_book().mutex);
    std::erase_if(address_book().ranges, [&](const auto& entry) {
      const auto& [address, range] = entry;
      if (range.gpu == gpu && range.origin == Origin::allocation) allocations.push_back(address);
      return range.gpu == gpu && range.origin != Origin::pinned;
    });
  }
  if (device == nullptr) return;
  // The server's process takes a moment to end, and the program may want the memory again at once.
  try {
    device->wait_for(Wait::device);
    for (const Word address : allocations) device->link.ask(Free{address});
  } catch (const Failure&) {  // NOLINT(bugprone-empty-catch): a reset is the cure for a ruined context
  }
  close_device(gpu);
}

void adopt_variable(int gpu, const Variable& variable) {
  AddressBook& book = address_book();
  const std::lock_guard lock(book.mutex);
  for (Word page = variable.address / page_bytes() * page_bytes(); page < variable.address + variable.bytes;
       page += page_bytes()) {
    if (!book.variable_pages.contains(page) && reserve_addresses(page, page_bytes()))
      book.variable_pages[page] = gpu;
    if (!book.variable_pages.contains(page) || book.variable_pages[page] != gpu)
      throw Unsupported("a variable's address that this process uses for something else");
  }
  book.ranges[variable.address] = {variable.bytes, Origin::variable, gpu};
}

Word allocate_pinned(Word bytes) {
  if (bytes == 0) return 0;
  AddressBook& book = address_book();
  const std::lock_guard lock(book.mutex);
  if (!book.pinned && reserve_addresses(pinned_window, window_bytes))
    book.pinned.emplace().give(pinned_window, window_bytes);
  const Word mapped = rounded_up(bytes, page_bytes());
  const Word address = book.pinned && bytes <= window_bytes ? book.pinned->take(mapped) : 0;
  if (address == 0) throw Failure{cudaErrorMemoryAllocation};
  if (!remap(address, mapped, PROT_READ | PROT_WRITE)) {
    book.pinned->give(address, mapped);
    throw Failure{cudaErrorMemoryAllocation};
  }
  madvise(from_word<void*>(address), mapped, MADV_HUGEPAGE);
  book.ranges[address] = {bytes, Origin::pinned};
  return address;
}

void free_pinned(Word address) {
  const Word mapped =
      rounded_up(remove_range(address, Origin::pinned, cudaErrorInvalidValue).bytes, page_bytes());
  await_all_downloads(address, mapped);
  remap(address, mapped, PROT_NONE);
  const std::lock_guard lock(address_book().mutex);
  address_book().pinned->give(address, mapped);
}

void register_host(Word address, Word bytes) {
  if (address == 0 || bytes == 0) throw Failure{cudaErrorInvalidValue};
  if (range_at(address, 1) || range_at(address + bytes - 1, 1))
    throw Failure{cudaErrorHostMemoryAlreadyRegistered};
  address_book().has_registered = true;
  enter(address, {bytes, Origin::registered, current_gpu()});
}

void unregister_host(Word address) {
  await_all_downloads(address,
                      remove_range(address, Origin::registered, cudaErrorHostMemoryNotRegistered).bytes);
}

}  // namespace multigrain::remote
