#include "simd/simd.h"

void bnp_columns_subtract_peaks(const bnp_simd *simd, bnp_columns *const *sets, size_t n_sets,
                                size_t n, double *peaks)
{
    for (size_t i = 0; i < bnp_padded(n); i++) {
        peaks[i] = -1e300;
    }
    for (size_t set = 0; set < n_sets; set++) {
        for (size_t j = 0; j < sets[set]->count; j++) {
            simd->raise_peaks(sets[set]->values + j * BNP_TILE_STRIDE, n, peaks);
        }
    }
    for (size_t set = 0; set < n_sets; set++) {
        for (size_t j = 0; j < sets[set]->count; j++) {
            simd->add_scaled(peaks, n, -1, sets[set]->values + j * BNP_TILE_STRIDE);
        }
    }
}
