#include "base/archive.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"

void bnp_state_free(bnp_state *state)
{
    if (state == NULL) {
        return;
    }
    bnp_memory_free(state->bytes);
    *state = (bnp_state){0};
}

bnp_archive bnp_archive_writer(size_t layout)
{
    bnp_archive archive = {.layout = layout};
    bnp_archive_integer(&archive, layout, layout, layout);
    return archive;
}

bnp_archive bnp_archive_reader(size_t oldest, size_t newest, const unsigned char *bytes,
                               size_t size)
{
    bnp_archive archive = {.reading = true, .source = bytes, .size = size};
    archive.layout = bnp_archive_integer(&archive, 0, oldest, newest);
    return archive;
}

bnp_status bnp_archive_finish(bnp_archive *archive, bnp_state *state)
{
    if (archive->reading) {
        bnp_archive_require(archive, archive->position == archive->size);
        return archive->status;
    }
    *state = (bnp_state){archive->written, archive->position};
    if (archive->status != BNP_OK) {
        bnp_state_free(state);
    }
    return archive->status;
}

bool bnp_archive_require(bnp_archive *archive, bool condition)
{
    if (!condition && archive->reading && archive->status == BNP_OK) {
        archive->status = BNP_ERROR_STATE;
    }
    return archive->status == BNP_OK;
}

void bnp_archive_expect(bnp_archive *archive, size_t size)
{
    if (!archive->reading && archive->status == BNP_OK &&
        size > archive->size - archive->position) {
        archive->size = bnp_roomy(archive->position) + size;
        archive->status = BNP_GROW(archive->written, archive->position, archive->size);
    }
}

void bnp_archive_bytes(bnp_archive *archive, void *bytes, size_t size)
{
    bnp_archive_expect(archive, size);
    if (bnp_archive_require(archive, size <= archive->size - archive->position)) {
        if (archive->reading) {
            memcpy(bytes, archive->source + archive->position, size);
        } else {
            memcpy(archive->written + archive->position, bytes, size);
        }
        archive->position += size;
    } else if (archive->reading) {
        memset(bytes, 0, size);
    }
}

void bnp_archive_number(bnp_archive *archive, double *number, double least, double most)
{
    bnp_archive_bytes(archive, number, sizeof *number);
    bnp_archive_require(archive, *number >= least && *number <= most);
}

void bnp_archive_finite(bnp_archive *archive, double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        bnp_archive_number(archive, numbers + i, -DBL_MAX, DBL_MAX);
    }
}

void bnp_archive_parameter(bnp_archive *archive, double *value, bool learnt, double least,
                           double most)
{
    const double slack = 1e-9 * fmin(fabs(*value), 1); /* between builds of the logarithm */
    bnp_archive_number(archive, value, learnt ? least : *value - slack,
                       learnt ? most : *value + slack);
}

size_t bnp_archive_integer(bnp_archive *archive, size_t value, size_t least, size_t most)
{
    uint64_t wide = value;
    bnp_archive_bytes(archive, &wide, sizeof wide);
    const bool is_valid = bnp_archive_require(archive, wide >= least && wide <= most);
    return is_valid || !archive->reading ? (size_t)wide : least;
}

void bnp_archive_length(bnp_archive *archive, size_t *length, size_t bytes_per_item)
{
    *length = bnp_archive_integer(archive, *length, 0,
                                  (archive->size - archive->position) / bytes_per_item);
}
