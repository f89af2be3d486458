// Counters, gauges and samplers.
#include "tensorflow/c/eager/monitoring.h"

#include <atomic>
#include <cmath>
#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "c/boundary.h"
#include "core/formats/summary.h"

struct TFE_MonitoringCounterCell {
  std::atomic<int64_t> value = 0;
};

struct TFE_MonitoringIntGaugeCell {
  std::atomic<int64_t> value = 0;
};

struct TFE_MonitoringBoolGaugeCell {
  std::atomic<bool> value = false;
};

struct TFE_MonitoringStringGaugeCell {
  std::mutex mutex;
  std::string value;
};

struct TFE_MonitoringSamplerCell {
  explicit TFE_MonitoringSamplerCell(const std::vector<double>& limits) : histogram(limits) {}
  std::mutex mutex;
  runnel::Histogram histogram;
};

struct TFE_MonitoringBuckets {
  std::vector<double> limits;
};

namespace runnel::c {

// Reserves a metric's name in the process, or throws to the guard.
class MetricName {
 public:
  explicit MetricName(std::string_view name) : name_(name) {
    const std::scoped_lock lock(mutex);
    if (!Taken().insert(name_).second) {
      throw StatusException(AlreadyExists("there is a metric named '", name, "' already"));
    }
  }
  ~MetricName() {
    const std::scoped_lock lock(mutex);
    Taken().erase(name_);
  }
  MetricName(const MetricName&) = delete;
  MetricName& operator=(const MetricName&) = delete;

 private:
  // Never destroyed, since a client's own statics may hold metrics.
  static std::set<std::string>& Taken() {
    static auto* const names = new std::set<std::string>;
    return *names;
  }

  static inline constinit std::mutex mutex;
  const std::string name_;
};

template <typename Cell>
struct Metric {
  explicit Metric(std::string_view metric_name) : name(metric_name) {}

  const MetricName name;
  std::vector<double> limits;  // For a sampler.
  std::mutex mutex;
  std::map<std::vector<std::string>, Cell> cells;
};

namespace {

template <typename T>
T* NewMetric(const char* name, TF_Status* status) {
  return GuardOrNull<T>(status, [&] { return new T(Text(name, "name")); });
}

template <typename T>
T* NewSampler(const char* name, const TFE_MonitoringBuckets* buckets, TF_Status* status) {
  return GuardOrNull<T>(status, [&] {
    auto sampler = std::make_unique<T>(Text(name, "name"));
    sampler->limits = Required(buckets, "buckets").limits;
    return sampler.release();
  });
}

template <typename Cell>
Cell* CellOf(Metric<Cell>* metric, std::initializer_list<const char*> labels) {
  return GuardOrNull<Cell>(nullptr, [&] {
    std::vector<std::string> key =
        Texts(labels.begin(), static_cast<int>(labels.size()), "a label");
    const std::scoped_lock lock(Required(metric, "metric").mutex);
    if constexpr (std::is_same_v<Cell, TFE_MonitoringSamplerCell>) {
      return &metric->cells.try_emplace(std::move(key), metric->limits).first->second;
    } else {
      return &metric->cells[std::move(key)];
    }
  });
}

}  // namespace
}  // namespace runnel::c

// The parameters and the arguments for each number of labels.
#define LABEL_PARAMETERS_0
#define LABEL_PARAMETERS_1 , [[maybe_unused]] const char* label1
#define LABEL_PARAMETERS_2 LABEL_PARAMETERS_1, [[maybe_unused]] const char* label2
#define LABEL_PARAMETERS_3 LABEL_PARAMETERS_2, [[maybe_unused]] const char* label3
#define LABEL_PARAMETERS_4 LABEL_PARAMETERS_3, [[maybe_unused]] const char* label4
#define LABELS_0
#define LABELS_1 label1
#define LABELS_2 LABELS_1, label2
#define LABELS_3 LABELS_2, label3
#define LABELS_4 LABELS_3, label4

// The type of a metric of `n` labels, and all of its functions but the one that makes it.
#define DEFINE_METRIC_TYPE(Kind, n)                                                      \
  struct TFE_Monitoring##Kind##n : runnel::c::Metric<TFE_Monitoring##Kind##Cell> {       \
    using Metric::Metric;                                                                \
  };                                                                                     \
  void TFE_MonitoringDelete##Kind##n(TFE_Monitoring##Kind##n* metric) { delete metric; } \
  TFE_Monitoring##Kind##Cell* TFE_MonitoringGetCell##Kind##n(                            \
      TFE_Monitoring##Kind##n* metric LABEL_PARAMETERS_##n) {                            \
    return runnel::c::CellOf<TFE_Monitoring##Kind##Cell>(metric, {LABELS_##n});          \
  }

#define DEFINE_METRIC(Kind, n)                                                                 \
  DEFINE_METRIC_TYPE(Kind, n)                                                                  \
  TFE_Monitoring##Kind##n* TFE_MonitoringNew##Kind##n(                                         \
      const char* name, TF_Status* status, const char* /*description*/ LABEL_PARAMETERS_##n) { \
    return runnel::c::NewMetric<TFE_Monitoring##Kind##n>(name, status);                        \
  }

#define DEFINE_SAMPLER(n)                                                          \
  DEFINE_METRIC_TYPE(Sampler, n)                                                   \
  TFE_MonitoringSampler##n* TFE_MonitoringNewSampler##n(                           \
      const char* name, TFE_MonitoringBuckets* buckets, TF_Status* status,         \
      const char* /*description*/ LABEL_PARAMETERS_##n) {                          \
    return runnel::c::NewSampler<TFE_MonitoringSampler##n>(name, buckets, status); \
  }

DEFINE_METRIC(Counter, 0)
DEFINE_METRIC(Counter, 1)
DEFINE_METRIC(Counter, 2)
DEFINE_METRIC(IntGauge, 0)
DEFINE_METRIC(IntGauge, 1)
DEFINE_METRIC(IntGauge, 2)
DEFINE_METRIC(BoolGauge, 0)
DEFINE_METRIC(BoolGauge, 1)
DEFINE_METRIC(BoolGauge, 2)
DEFINE_METRIC(StringGauge, 0)
DEFINE_METRIC(StringGauge, 1)
DEFINE_METRIC(StringGauge, 2)
DEFINE_METRIC(StringGauge, 3)
DEFINE_METRIC(StringGauge, 4)
DEFINE_SAMPLER(0)
DEFINE_SAMPLER(1)
DEFINE_SAMPLER(2)

namespace runnel::c {
extern "C" {

void TFE_MonitoringCounterCellIncrementBy(TFE_MonitoringCounterCell* cell, int64_t value) {
  if (cell != nullptr) cell->value += value;
}

int64_t TFE_MonitoringCounterCellValue(TFE_MonitoringCounterCell* cell) {
  return cell != nullptr ? cell->value.load() : 0;
}

void TFE_MonitoringIntGaugeCellSet(TFE_MonitoringIntGaugeCell* cell, int64_t value) {
  if (cell != nullptr) cell->value = value;
}

int64_t TFE_MonitoringIntGaugeCellValue(TFE_MonitoringIntGaugeCell* cell) {
  return cell != nullptr ? cell->value.load() : 0;
}

void TFE_MonitoringBoolGaugeCellSet(TFE_MonitoringBoolGaugeCell* cell, bool value) {
  if (cell != nullptr) cell->value = value;
}

bool TFE_MonitoringBoolGaugeCellValue(TFE_MonitoringBoolGaugeCell* cell) {
  return cell != nullptr && cell->value;
}

void TFE_MonitoringStringGaugeCellSet(TFE_MonitoringStringGaugeCell* cell, const char* value) {
  Guard(nullptr, [&] {
    const std::scoped_lock lock(Required(cell, "cell").mutex);
    cell->value = Text(value, "value");
  });
}

void TFE_MonitoringStringGaugeCellValue(TFE_MonitoringStringGaugeCell* cell, TF_Buffer* buf) {
  Guard(nullptr, [&] {
    const std::scoped_lock lock(Required(cell, "cell").mutex);
    Fill(EmptyBuffer(buf, "buf"), cell->value);
  });
}

void TFE_MonitoringSamplerCellAdd(TFE_MonitoringSamplerCell* cell, double value) {
  if (cell == nullptr) return;
  const std::scoped_lock lock(cell->mutex);
  cell->histogram.Add(value);
}

void TFE_MonitoringSamplerCellValue(TFE_MonitoringSamplerCell* cell, TF_Buffer* buf) {
  Guard(nullptr, [&] {
    const std::scoped_lock lock(Required(cell, "cell").mutex);
    Fill(EmptyBuffer(buf, "buf"), cell->histogram.Serialize(/*join_empty_buckets=*/false));
  });
}

TFE_MonitoringBuckets* TFE_MonitoringNewExponentialBuckets(double scale, double growth_factor,
                                                           int bucket_count) {
  if (!(scale > 0 && growth_factor > 1 && bucket_count > 0)) return nullptr;
  return GuardOrNull<TFE_MonitoringBuckets>(nullptr, [&] {
    std::vector<double> limits;
    for (; std::ssize(limits) < bucket_count && std::isfinite(scale); scale *= growth_factor) {
      limits.push_back(scale);
    }
    return new TFE_MonitoringBuckets{std::move(limits)};
  });
}

void TFE_MonitoringDeleteBuckets(TFE_MonitoringBuckets* buckets) { delete buckets; }

}  // extern "C"
}  // namespace runnel::c
