#include <algorithm>

#include "base/error.hpp"
#include "base/format.hpp"
#include "measure/benchmarks.hpp"
#include "platform/near_device.hpp"

namespace rigfit {
namespace {

constexpr int64_t usual_bytes = 64 * MiB;  // milliseconds on any link, which hides a copy's start
constexpr int64_t max_copies = 256;        // within the depth of a driver's queue

enum class Direction { to_device, to_host };

int64_t largest_bytes(Bench& bench) {
  const int64_t room = std::min({usual_bytes, bench.claim_memory() / 2, bench.capabilities().max_buffer_bytes});
  if (room < MiB) throw Error(Failure::out_of_memory, "too little free memory for a transfer");
  return floor_to_power_of_two(room);
}

void expect_same(const std::vector<uint32_t>& found, const std::vector<uint32_t>& source) {
  if (found == source) return;
  const auto word = std::mismatch(found.begin(), found.end(), source.begin()).first - found.begin();
  wrong_result(formatted("the copy differs from its source at byte {}", 4 * word));
}

Measurement queued_copies(Bench& bench, Buffer& source, Buffer& target, int64_t bytes,
                          const std::function<void()>& spoil_target) {
  const TimedRun run = [&](int64_t copies) {
    return bench.timed([&] {
      for (int64_t i = 0; i < copies; ++i) bench.executor.copy(source, target, bytes);
    });
  };
  const int64_t copies = bench.calibrated(run, max_copies);
  spoil_target();
  return bench.measure(run, copies, static_cast<double>(bytes));
}

Measurement pinned_transfer(Bench& bench, Direction direction, int64_t bytes) {
  const std::vector<uint32_t> words = pattern_words(0, bytes / 4);
  const bool up = direction == Direction::to_device;
  const auto source = buffer_of(bench.executor, words, up ? Memory::pinned_host : Memory::device);
  const auto target = bench.executor.allocate(bytes, up ? Memory::device : Memory::pinned_host);
  Measurement figure = queued_copies(bench, *source, *target, bytes, [&] { poison(*target, 0, bytes); });
  expect_same(read_values<uint32_t>(*target, 0, bytes / 4), words);
  return figure;
}

// The driver stages these on the host, so the host's clock times them, each to its end.
Measurement pageable_transfer(Bench& bench, Direction direction, int64_t bytes) {
  if (!bench.capabilities().copies_pageable_memory)
    throw Error(Failure::unsupported, "this API copies only from memory that it allocated");
  const std::vector<uint32_t> words = pattern_words(0, bytes / 4);
  const auto buffer = buffer_of(bench.executor, words);
  std::vector<uint32_t> received(words.size());
  const bool up = direction == Direction::to_device;
  const TimedRun run = [&](int64_t copies) {
    const double start = now_seconds();
    for (int64_t i = 0; i < copies; ++i) {
      if (up) {
        buffer->write(0, std::as_bytes(std::span(words)));
      } else {
        buffer->read(0, std::as_writable_bytes(std::span(received)));
      }
    }
    return now_seconds() - start;
  };
  const int64_t copies = bench.calibrated(run, max_copies);
  if (up) {
    poison(*buffer, 0, bytes);
  } else {
    std::fill(received.begin(), received.end(), 0);
  }
  Measurement figure = bench.measure(run, copies, static_cast<double>(bytes));
  expect_same(up ? read_values<uint32_t>(*buffer, 0, bytes / 4) : received, words);
  return figure;
}

void transfers(Bench& bench, Direction direction) {
  const int64_t largest = largest_bytes(bench);
  std::vector<int64_t> sizes = {largest};
  for (const int64_t bytes : {2 * MiB, 128 * KiB, 4 * KiB}) {
    if (bytes < largest) sizes.push_back(bytes);
  }
  // Memory on another socket would add the link between the sockets to the path.
  const NearDevice placement(Sysroot(), bench.device.pci_address);
  for (const bool pinned : {true, false}) {
    for (const int64_t bytes : sizes) {
      bench.add_or_skip(Value::Object{{"bytes", bytes}, {"pinned", pinned}}, [&] {
        Measurement figure = (pinned ? pinned_transfer : pageable_transfer)(bench, direction, bytes);
        if (const auto node = placement.node()) {
          figure.details.set("numa_node", *node);
          figure.method = "queued-copies/2";
        }
        return figure;
      });
      if (!bench.scope.sweeps) return;
    }
  }
}

}  // namespace

void transfer_to_device(Bench& bench) { transfers(bench, Direction::to_device); }
void transfer_to_host(Bench& bench) { transfers(bench, Direction::to_host); }

void transfer_to_peers(Bench& bench) {
  if (bench.scope.peers.empty()) throw Error(Failure::unsupported, "no other GPU of this back end is being measured");
  const int64_t bytes = largest_bytes(bench);
  const std::vector<uint32_t> words = pattern_words(0, bytes / 4);
  const auto source = buffer_of(bench.executor, words);
  const auto echo = bench.executor.allocate(bytes, Memory::device);
  for (const auto& [id, index] : bench.scope.peers) {
    bench.add_or_skip(Value::Object{{"peer", id}, {"bytes", bytes}}, [&, peer = index] {
      const Peers::PeerBuffer target = bench.executor.peers().allocate_on_peer(peer, bytes);
      Measurement figure = queued_copies(bench, *source, *target.buffer, bytes, [&] {
        poison(*echo, 0, bytes);
        bench.executor.copy(*echo, *target.buffer, bytes);
      });
      bench.executor.copy(*target.buffer, *echo, bytes);
      expect_same(read_values<uint32_t>(*echo, 0, bytes / 4), words);
      figure.details.set("direct", target.direct);
      return figure;
    });
  }
}

}  // namespace rigfit
