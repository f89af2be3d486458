// Reads and writes WAV files of 16-bit PCM. Audio is [samples, channels], from -1 to 1.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <optional>

#include "core/op/op.h"
#include "kernels/common/arguments/input_shaped.h"
#include "kernels/common/bytes/byte_reader.h"

namespace runnel {
namespace {

constexpr uint32_t kPcmFormat = 1;
constexpr uint32_t kSampleBytes = 2;
constexpr float kFullScale = 32768;

struct Wav {
  int64_t channels = 0;
  uint32_t sample_rate = 0;
  std::string_view samples;
};

StatusOr<Wav> ParseFormat(std::string_view chunk) {
  ByteReader reader(chunk);
  const uint32_t format = reader.Unsigned(2);
  Wav wav;
  wav.channels = reader.Unsigned(2);
  wav.sample_rate = reader.Unsigned(4);
  reader.Bytes(4);  // Bytes per second.
  const uint32_t frame_bytes = reader.Unsigned(2);
  const uint32_t bits = reader.Unsigned(2);
  RN_REQUIRE(format == kPcmFormat && bits == 8 * kSampleBytes,
             "WAV data must be 16-bit PCM (format 1), but has format ", format, " and ", bits,
             " bits");
  RN_REQUIRE(wav.channels > 0 && frame_bytes == wav.channels * kSampleBytes,
             "WAV data cannot have ", wav.channels, " channels in frames of ", frame_bytes,
             " bytes");
  return wav;
}

StatusOr<Wav> ParseWav(std::string_view file) {
  ByteReader reader(file);
  const std::string_view container = reader.Bytes(4);
  reader.Bytes(4);  // The size of the rest.
  RN_REQUIRE(container == "RIFF" && reader.Bytes(4) == "WAVE", "the ", file.size(),
             " bytes of contents are not a WAV file");
  std::optional<Wav> wav;
  while (reader.remaining() > 0) {
    const std::string_view name = reader.Bytes(4);
    const std::string_view chunk = reader.Bytes(reader.Unsigned(4));
    RN_REQUIRE(!reader.ran_out(), "the WAV data ends within a chunk, after ", file.size(),
               " bytes");
    if (name == "fmt ") {
      RN_ASSIGN_OR_RETURN(wav, ParseFormat(chunk));
    } else if (name == "data" && wav) {
      wav->samples = chunk;
      return *wav;
    }
    reader.Bytes(chunk.size() % 2);  // Chunks start at even offsets.
  }
  return InvalidArgument("the WAV data has no format chunk that a data chunk follows");
}

Status DecodeWavShape(ShapeContext& context) {
  const int64_t samples = context.attrs()["desired_samples"].AsInt();
  const int64_t channels = context.attrs()["desired_channels"].AsInt();
  RN_REQUIRE(samples >= -1 && channels >= -1,
             "desired_samples and desired_channels must be -1 or more, but are ", samples, " and ",
             channels);
  context.set_output(0, {samples, channels});
  context.set_output(1, PartialShape::Scalar());
  return CheckInputShape(context, 0, "contents", PartialShape::Scalar());
}

// Missing samples are silent, and missing channels repeat the last one.
Status DecodeWav(KernelContext& context) {
  RN_ASSIGN_OR_RETURN(const std::vector<PartialShape> desired, context.RunShapeRule());
  RN_ASSIGN_OR_RETURN(const Wav wav, ParseWav(context.input(0).scalar<TString>()));
  const int64_t stored = std::ssize(wav.samples) / kSampleBytes / wav.channels;
  const int64_t samples = desired[0].dim(0) == kUnknownDim ? stored : desired[0].dim(0);
  const int64_t channels = desired[0].dim(1) == kUnknownDim ? wav.channels : desired[0].dim(1);
  float* out = context.AllocateZeros(0, {samples, channels}).data<float>();
  for (int64_t c = 0; c < channels && stored > 0 && samples > 0; ++c) {
    const char* first = wav.samples.data() + std::min(c, wav.channels - 1) * kSampleBytes;
    for (int64_t i = 0; i < std::min(samples, stored); ++i) {
      int16_t sample;
      std::memcpy(&sample, first + i * wav.channels * kSampleBytes, sizeof(sample));
      out[i * channels + c] = sample / kFullScale;
    }
  }
  context.set_output(1, Tensor::Scalar(static_cast<int32_t>(wav.sample_rate)));
  return OkStatus();
}

Status EncodeWavShape(ShapeContext& context) {
  RN_RETURN_IF_ERROR(context.InputOfRank(0, 2).status());
  context.set_output(0, PartialShape::Scalar());
  return CheckInputShape(context, 1, "sample_rate", PartialShape::Scalar());
}

Status EncodeWav(KernelContext& context) {
  constexpr int64_t kHeaderBytes = 44;
  RN_RETURN_IF_ERROR(context.AllocateByShapeRule());
  const Tensor& audio = context.input(0);
  const int64_t sample_rate = context.input(1).scalar<int32_t>();
  const int64_t channels = audio.dim(1);
  const int64_t data_bytes = audio.num_elements() * kSampleBytes;
  RN_REQUIRE(sample_rate > 0, "sample_rate must be positive, but is ", sample_rate);
  RN_REQUIRE(channels > 0 && channels <= std::numeric_limits<int16_t>::max() &&
                 kHeaderBytes + data_bytes <= std::numeric_limits<uint32_t>::max(),
             "a WAV file cannot hold audio of the shape ", audio.shape());

  char* out = context.output(0).data<TString>()->ResizeUninitialized(kHeaderBytes + data_bytes);
  const auto write_text = [&](std::string_view text) { out += text.copy(out, text.size()); };
  const auto write_number = [&](int64_t value, int bytes) {
    for (int i = 0; i < bytes; ++i) *out++ = static_cast<char>(value >> 8 * i);
  };
  write_text("RIFF");
  write_number(kHeaderBytes + data_bytes - 8, 4);
  write_text("WAVEfmt ");
  write_number(16, 4);  // The size of the six fields that follow.
  write_number(kPcmFormat, 2);
  write_number(channels, 2);
  write_number(sample_rate, 4);
  write_number(sample_rate * channels * kSampleBytes, 4);
  write_number(channels * kSampleBytes, 2);
  write_number(8 * kSampleBytes, 2);
  write_text("data");
  write_number(data_bytes, 4);
  for (const float sample : audio.flat<float>()) {
    const float level = std::clamp(sample * kFullScale, -kFullScale, kFullScale - 1);
    write_number(std::isnan(level) ? 0 : std::lround(level), kSampleBytes);
  }
  return OkStatus();
}

constexpr OpEntry kOps[] = {
    {.name = "DecodeWav",
     .inputs = "contents: string",
     .outputs = "audio: float; sample_rate: int32",
     .attrs = "desired_channels: int = -1; desired_samples: int = -1",
     .shape = DecodeWavShape,
     .kernel = KernelFrom<DecodeWav>,
     .gradient = NoGradient},
    {.name = "EncodeWav",
     .inputs = "audio: float; sample_rate: int32",
     .outputs = "contents: string",
     .shape = EncodeWavShape,
     .kernel = KernelFrom<EncodeWav>,
     .gradient = NoGradient},
};
RN_REGISTER_OPS(kOps);

}  // namespace
}  // namespace runnel
