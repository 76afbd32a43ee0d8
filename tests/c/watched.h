/* The Makefile points base/memory.c at these two in place of aligned_alloc and free. */
#pragma once

#include <stddef.h>

void *watched_alloc(size_t alignment, size_t size);
void watched_free(void *memory);
