// Single samples of distributions that have parameters. Parameters outside their range give NaN.
#pragma once

#include "kernels/common/random/philox.h"

namespace runnel {

// With the scale 1.
double GammaSample(double shape, Philox stream);
double PoissonSample(double rate, Philox stream);
double BinomialSample(double count, double probability, Philox stream);
// A standard normal sample within low < high.
double TruncatedNormalSample(double low, double high, Philox stream);

}  // namespace runnel
