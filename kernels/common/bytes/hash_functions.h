// The hashes that trained models depend on. Their values can never change.
#pragma once

#include <cstdint>
#include <string_view>

namespace runnel {

// FarmHash's Fingerprint64.
uint64_t Fingerprint64(std::string_view bytes);

// The fingerprint of a sequence, from that of its beginning and that of its last item.
uint64_t CombineFingerprints(uint64_t first, uint64_t second);

// SipHash-2-4.
uint64_t SipHash(uint64_t key0, uint64_t key1, std::string_view bytes);

// MurmurHash64A, with TensorFlow's seed.
uint64_t MurmurHash(std::string_view bytes);

}  // namespace runnel
