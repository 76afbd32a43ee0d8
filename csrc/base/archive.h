/* Saves a chain's state as bytes, and reads it back.
 *
 * The same calls do both, so a layout is written down once. A failure is sticky: later calls read
 * zeros, and bnp_archive_finish reports it. Numbers keep the machine's own byte order. */
#pragma once

#include "base/status.h"

typedef struct {
    bool reading;
    size_t layout;
    const unsigned char *source; /* when reading */
    unsigned char *written;
    size_t position, size;
    bnp_status status;
} bnp_archive;

/* `layout` numbers the order of the fields that follow. A reader fails on a number outside its
 * range, and has the one that it found. */
bnp_archive bnp_archive_writer(size_t layout);
bnp_archive bnp_archive_reader(size_t oldest, size_t newest, const unsigned char *bytes,
                               size_t size);

/* Hands a writer's bytes to `state`, or checks that a reader, with `state` NULL, used them all. */
bnp_status bnp_archive_finish(bnp_archive *archive, bnp_state *state);

/* Lets a writer make room at once for about so many more bytes, which spares it copies. */
void bnp_archive_expect(bnp_archive *archive, size_t size);

/* Returns whether all is still well. */
bool bnp_archive_require(bnp_archive *archive, bool condition);

/* Each of these writes what it points to, or reads into it and checks the range. */
void bnp_archive_bytes(bnp_archive *archive, void *bytes, size_t size);
void bnp_archive_number(bnp_archive *archive, double *number, double least, double most);
void bnp_archive_finite(bnp_archive *archive, double *numbers, size_t count);

/* The same, but by value. One that fails is read as `least`, so that it is safe to index with. */
size_t bnp_archive_integer(bnp_archive *archive, size_t value, size_t least, size_t most);

/* A fixed parameter is kept too, so that a state of another model is refused. */
void bnp_archive_parameter(bnp_archive *archive, double *value, bool learnt, double least,
                           double most);

/* The number of items that follow. A reader refuses more than there are bytes left for. */
void bnp_archive_length(bnp_archive *archive, size_t *length, size_t bytes_per_item);
