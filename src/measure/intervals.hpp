#pragma once

#include "model/profile.hpp"

// Samples that follow each other are alike, so their own interval describes only a moment. A figure's interval comes
// from rounds that lie apart in time, and from earlier runs.
namespace rigfit {

// One figure from its rounds, of which there must be one at least. Disturbed rounds are left out if enough remain.
Measurement merge_rounds(std::vector<Measurement> rounds);

// Whether further rounds might clear it of a flag.
bool is_unsettled(const Measurement& figure);

// Widens the interval to how far earlier runs lay apart, and flags a figure that is too wide to be of use.
void finish_interval(Measurement& figure, const std::vector<double>& earlier);

// On a guest, cores are shared now and then, or always. Earlier runs tell which, and so whether to flag the figure.
void hold_against_usual_peak(Measurement& figure, const std::vector<double>& earlier);

}  // namespace rigfit
